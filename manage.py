#!/usr/bin/env python
from diavlo_site.cli import main

if __name__ == "__main__":
    main()

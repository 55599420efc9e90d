from diavlo_site.cli import main

main()

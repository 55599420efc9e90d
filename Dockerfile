FROM python:3.11-slim

# LightGBM, which EconML brings, needs OpenMP's runtime.
RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*

WORKDIR /source
COPY . .
RUN pip install --no-cache-dir --constraint constraints.txt . \
    && useradd --create-home --uid 1000 diavlo \
    && install -d -o diavlo /data /models

USER diavlo
WORKDIR /data
ENV DIAVLO_HOME=/data HF_HOME=/models PYTHONUNBUFFERED=1
EXPOSE 8000
ENTRYPOINT ["diavlo"]
CMD ["serve", "--host", "0.0.0.0"]

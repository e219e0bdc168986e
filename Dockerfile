# Preprocessing and the backend, for use with a Label Studio that runs elsewhere. See docs/servers.md.
FROM python:3.11-slim-bookworm

# For a GPU: --build-arg TORCH=cu130
ARG TORCH=cpu
ENV PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/app/constraints.txt
COPY constraints.txt /app/
RUN pip install torch torchvision --index-url https://download.pytorch.org/whl/${TORCH} --no-deps
COPY pyproject.toml README.md LICENSE /app/
COPY src /app/src
RUN pip install /app

RUN useradd --create-home --uid 1001 teamsheet && install -d -o teamsheet /matches
USER teamsheet
WORKDIR /matches
EXPOSE 9090
HEALTHCHECK --start-period=2m \
    CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:9090/health', timeout=3)"]
ENTRYPOINT ["teamsheet"]
CMD ["--help"]

# Preprocessing and the backend, for use with a Label Studio that runs elsewhere. See docs/servers.md.
FROM python:3.14-slim-trixie

# For a GPU: --build-arg TORCH=cu130. TORCH_INDEX names a mirror.
ARG TORCH=cpu
ARG TORCH_INDEX=https://download.pytorch.org/whl/${TORCH}
ENV PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/app/constraints.txt

COPY constraints.txt /app/
# The versions are pinned in constraints.txt.
# hadolint ignore=DL3013
RUN pip install torch torchvision --index-url "${TORCH_INDEX}" --no-deps
COPY pyproject.toml README.md LICENSE /app/
COPY src /app/src
# Group 0 may write too, so that the image runs as whoever owns the mounted matches: --user UID:0.
# hadolint ignore=DL3013
RUN pip install "/app[cluster]" \
    && useradd --uid 1001 --gid 0 teamsheet \
    && install -d -o teamsheet -g 0 -m 775 /home/teamsheet /matches /task-media

USER 1001
ENV HOME=/home/teamsheet USER=teamsheet
WORKDIR /matches
EXPOSE 9090
HEALTHCHECK --start-period=5m \
    CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:9090/health', timeout=3)"]
ENTRYPOINT ["teamsheet"]
CMD ["--help"]

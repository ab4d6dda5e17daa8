# From the repository's root: docker build -f deploy/Dockerfile -t connect4-league .
FROM python:3.11-slim

# KubeRay's probes call wget.
RUN apt-get update \
    && apt-get install -y --no-install-recommends wget \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /app
COPY . .
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN PIP_NO_CACHE_DIR=1 UV_NO_CACHE=1 PYTHON=python3 sh scripts/install.sh
ENV PATH=/app/.venv/bin:$PATH NUMBA_CACHE_DIR=/tmp/numba RAY_USAGE_STATS_ENABLED=0
# KubeRay starts Ray in a login shell, which sets PATH afresh.
RUN ln -s /app/.venv/bin/ray /usr/local/bin/ray \
    && groupadd --gid 1000 league \
    && useradd --create-home --uid 1000 --gid 1000 league \
    && install -d -o league /data

USER league
WORKDIR /data
EXPOSE 8000
CMD ["c4league", "serve", "--host", "0.0.0.0"]

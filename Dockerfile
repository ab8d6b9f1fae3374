FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 proofmill

COPY . /usr/src/proofmill
RUN pip install --no-cache-dir --constraint /usr/src/proofmill/constraints.txt /usr/src/proofmill

USER proofmill
WORKDIR /home/proofmill
CMD ["producer", "worker"]

FROM elasticsearch:9.1.5
# For the `phonetic` filter, which the embedded index also has.
RUN bin/elasticsearch-plugin install --batch analysis-phonetic

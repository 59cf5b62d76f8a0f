# The default connectors. To change one, declare the same name in your own conf/.
connectors:
  upload: {type: filesystem, directory: upload}
  referential_data: {type: filesystem, directory: referential_data}
  models: {type: filesystem, directory: models}
  # With no host: the cluster at ELASTICSEARCH_URL, or else the embedded index.
  elasticsearch: {type: elasticsearch}
  postgres: {type: sql, uri: !ENV "${POSTGRES_URL}"}

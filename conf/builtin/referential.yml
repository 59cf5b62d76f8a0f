# The tables that the built-in recipes read. They are compiled in; a file of the same name
# in referential_data/, gzipped or not, takes the place of one.
connectors:
  builtin_data: {type: builtin, directory: referential_data}
datasets:
  countries: {connector: builtin_data, table: {regex: 'countries\.csv(\.gz)?'}, sep: ','}
  countries_for_fuzzy: {connector: builtin_data, table: {regex: 'countries_for_fuzzy\.csv(\.gz)?'}, sep: ','}
  french_citycodes: {connector: builtin_data, table: {regex: 'french_citycodes\.csv(\.gz)?'}, sep: ','}
  french_citycodes_fuzzy: {connector: builtin_data, table: {regex: 'french_citycodes_fuzzy\.csv(\.gz)?'}, sep: ','}
  french_city2dep_fuzzy: {connector: builtin_data, table: {regex: 'french_city2dep_fuzzy\.csv(\.gz)?'}, sep: ','}
  french_postcodes: {connector: builtin_data, table: {regex: 'french_postcodes\.csv(\.gz)?'}, sep: ','}
  algeria_city_fuzzy: {connector: builtin_data, table: {regex: 'algeria_city_fuzzy\.csv(\.gz)?'}, sep: ','}
  french_first_names: {connector: builtin_data, table: {regex: 'french_first_names\.csv(\.gz)?'}, sep: ';'}
  french_last_names: {connector: builtin_data, table: {regex: 'french_last_names\.csv(\.gz)?'}, sep: ';'}

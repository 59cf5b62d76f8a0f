x-country: &country
  matchid_scratch_label: LIBCOG
  matchid_location_countrycode: CODEISO3
  matchid_location_country_latitude: latitude
  matchid_location_country_longitude: longitude

x-commune: &commune
  matchid_scratch_name: name
  matchid_scratch_code: insee_code
  matchid_scratch_history: insee_code_history
  matchid_scratch_dep: dep_code
  matchid_location_city_alter: newest_name
  matchid_location_city_population: population
  matchid_location_city_surface: surface
  matchid_location_city_geopoint_2d: geopoint_2d
  matchid_location_depcode_alter: newest_dep_code

recipes:
  # From an INSEE place code: 99 and a country's number abroad, or else a commune of France.
  country_code_cog:
    steps:
      - eval:
          - matchid_location_countrycode_cog: |
              code = matchid_location_countrycode_src if 'matchid_location_countrycode_src' in row else matchid_location_countrycode
              # Before independence, Algeria, Morocco, Tunisia and the colonies had a prefix of their own.
              code = re.sub(r'^(?:9[1-4](352)|95(350)|96(351)|98([23]\d\d))$', r'99\1\2\3\4', str(code or '').strip())
              cell = code if code.startswith('99') else '99100' if re.fullmatch(r'\d?[\dABab]\d{3}', code) and code.strip('0') else ''
      - join:
          dataset: countries
          strict: {matchid_location_countrycode_cog: COG}
          select: *country
      - eval:
          - matchid_location_country: matchid_scratch_label or row.get('matchid_location_country_src', row.get('matchid_location_country', ''))
      - delete: {select: matchid_scratch_.*}

  # From a country's name in French or English, or its ISO code.
  country_label:
    steps:
      - eval:
          - matchid_scratch_name: matchid_location_country_src if 'matchid_location_country_src' in row else matchid_location_country
          - matchid_location_country: matchid_scratch_name
      - plain_letters:
      - eval:
          - matchid_location_country_norm: normalize(str(matchid_scratch_name or '')).strip()
      - join:
          dataset: countries_for_fuzzy
          fuzzy: {matchid_location_country_norm: norm_name}
          select: {matchid_scratch_label: LIBCOG}
      # A short name is one edit away from too many others.
      - eval:
          - matchid_location_country_norm_match: matchid_location_country_norm_match if len(matchid_location_country_norm) > 4 or matchid_location_country_norm_match == matchid_location_country_norm else ''
      - join:
          dataset: countries_for_fuzzy
          strict: {matchid_location_country_norm_match: norm_name}
          select: *country
      - eval:
          - matchid_location_country: matchid_scratch_label or matchid_location_country
      - delete: {select: (matchid_scratch_.*|matchid_location_country_norm)}

  # From an INSEE commune code, present or former.
  french_citycode:
    steps:
      - eval:
          - matchid_location_citycode: |
              code = matchid_location_citycode_src if 'matchid_location_citycode_src' in row else matchid_location_citycode
              code = str(code or '').strip().upper()
              # A spreadsheet drops the leading zero. Abroad, the code names no town.
              code = code.zfill(5) if len(code) == 4 else code
              cell = '' if re.match(r'99|9[1-4]352|95350|96351|98[23]|0+$', code) else code
      - join:
          dataset: french_citycodes
          strict: {matchid_location_citycode: insee_code}
          select: *commune
      - eval:
          - matchid_scratch_code: matchid_location_citycode
          - matchid_scratch_dep: matchid_scratch_dep or matchid_scratch_code[:3 if matchid_scratch_code >= '97' else 2]
      - french_city_columns:

  # Rewrites matchid_location_city_norm, so that the spellings of one town meet.
  french_city_norm:
    steps:
      - map: {matchid_scratch_city: matchid_location_city_norm}
      - plain_letters:
      - eval:
          - matchid_location_city_norm: normalize(str(matchid_scratch_city or '')).strip()
      - replace:
          select: [matchid_location_city_norm]
          regex:
            - '\bst(e?s?)\b': 'saint\1'
            - '^(paris|lyon|marseilles?) (?:\d|[ivx]+(?:e|er|eme)?\b|arr).*': '\1'
            - '^(marseille|lyon)s$': '\1'
            - ' cedex\b.*': ''
            - '\b(?:l|le|la|les|d|de|du|des|en|et|a|au|aux|s|sur|ss|sous|lez) ': ''
            - ' (?:l|le|la|les)$': ''
      - delete: {select: [matchid_scratch_city]}

  # From a town's name and, if it is known, its department.
  french_city+dep:
    steps:
      - map: {matchid_location_city_norm: matchid_location_city_src}
      - french_city_norm:
      - eval:
          - matchid_scratch_town: matchid_location_city_norm if row.get('matchid_location_countrycode') in (None, '', 'FRA') else ''
          - matchid_scratch_given: str(row.get('matchid_location_depcode') or '').strip().upper().lstrip('0').rjust(2, '0').replace('00', '')
      - join:
          dataset: french_city2dep_fuzzy
          fuzzy: {matchid_scratch_town: norm_name}
          select: {matchid_scratch_usual: dep_code}
      # With no department to confirm it, a short name must be exact.
      - eval:
          - matchid_scratch_given: matchid_scratch_given or (matchid_scratch_usual if len(matchid_scratch_town) > 5 or matchid_scratch_town == matchid_scratch_town_match else '')
      - join:
          dataset: french_citycodes_fuzzy
          strict: {matchid_scratch_town_match: norm_name, matchid_scratch_given: dep_code}
          select: *commune
      - eval:
          - matchid_scratch_dep: matchid_scratch_dep or matchid_scratch_given
      - french_city_columns:

  # The end of french_citycode and french_city+dep: what a commune that was not found falls back on.
  french_city_columns:
    steps:
      - eval:
          - matchid_location_city: matchid_scratch_name or row.get('matchid_location_city_src', '')
          - matchid_location_citycode: matchid_scratch_code
          - matchid_location_citycode_history: re.findall(r'\w+', matchid_scratch_history or matchid_scratch_code)
          - matchid_location_depcode: matchid_scratch_dep or '99'
          - matchid_location_depcode_alter: matchid_location_depcode_alter or matchid_location_depcode
      - city_position:

  # After either of those. Bône becomes Annaba.
  algeria_city:
    steps:
      - map: {matchid_location_city_norm: matchid_location_city_src}
      - french_city_norm:
      - eval:
          - matchid_scratch_town: matchid_location_city_norm if matchid_location_countrycode == 'DZA' else ''
      - join:
          dataset: algeria_city_fuzzy
          fuzzy: {matchid_scratch_town: norm_name}
          select: {matchid_scratch_name: name, matchid_scratch_population: population, matchid_scratch_surface: surface, matchid_scratch_point: geopoint_2d}
      - eval:
          - matchid_location_city: matchid_scratch_name or matchid_location_city
          - matchid_location_city_population: matchid_scratch_population if matchid_scratch_name else matchid_location_city_population
          - matchid_location_city_surface: matchid_scratch_surface if matchid_scratch_name else matchid_location_city_surface
          - matchid_location_city_geopoint_2d: matchid_scratch_point or matchid_location_city_geopoint_2d
      - city_position:

  # The town's latitude and longitude, or else the country's, or else 90.
  city_position:
    steps:
      - eval:
          - matchid_location_latitude: (geopoint(matchid_location_city_geopoint_2d) or [float(row.get('matchid_location_country_latitude') or 90)])[0]
          - matchid_location_longitude: (geopoint(matchid_location_city_geopoint_2d) or [float(row.get('matchid_location_country_longitude') or 90)])[-1]
      - delete: {select: matchid_scratch_.*}

# A project written the way matchID's users write theirs.
datasets:
  deaths_txt_gz:
    connector: upload
    table: {regex: 'deces-\d+\.txt\.gz'}
    type: fwf
    encoding: latin1
    widths: [80, 1, 8, 5, 30, 30, 8, 5, 9]
    names: [NOM_PRENOMS, SEXE, DATE_NAISSANCE, CODE_INSEE_NAISSANCE, COMMUNE_NAISSANCE, PAYS_NAISSANCE, DATE_DECES, CODE_INSEE_DECES, NUM_DECES]
  clients_csv: {connector: upload, table: clients.csv, sep: ";", encoding: windows-1252}
  answers_csv: {connector: upload, table: answers.csv}
  matchid:
    connector: elasticsearch
    table: deaths
    body:
      settings: {index: {number_of_replicas: 0, refresh_interval: 60s}}
      mappings:
        deaths:
          _all: {enabled: false}
          dynamic: false
          properties:
            matchid_name_match: {type: text}
            matchid_name_last_match: {type: text}
            matchid_name_first_match: {type: text}
            matchid_date_birth_str: {type: keyword}
            matchid_location_city: {type: text}
            matchid_location_country: {type: text}
  clients_x_deaths: {connector: elasticsearch, table: clients_x_deaths, validation: true}
  scored_csv: {connector: upload, table: scored.csv}
  accepted_csv: {connector: upload, table: accepted.csv}
  simply_matched_csv: {connector: upload, table: simply_matched.csv}

recipes:
  dataprep_deaths:
    input: deaths_txt_gz
    output: matchid
    steps:
      - eval:
          - matchid_id: sha1(row)
          - matchid_src: source_file()
          - matchid_name_last_src: NOM_PRENOMS.split('*')[0]
          - matchid_name_first_src: re.sub(r'^.*\*|/\s*$', '', NOM_PRENOMS)
      - map:
          matchid_sex: SEXE
          matchid_date_birth_src: DATE_NAISSANCE
          matchid_location_citycode_src: CODE_INSEE_NAISSANCE
          matchid_location_countrycode_src: CODE_INSEE_NAISSANCE
          matchid_location_city_src: COMMUNE_NAISSANCE
      - french_name_normalize:
      - french_name_frequency:
      - ymd_date:
      - country_code_cog:
      - french_citycode:
      - algeria_city:
      - keep:
          select: (matchid_.*|NUM_DECES)

  dataprep_clients:
    steps:
      - rename:
          matchid_id: N° client
      - eval:
          - matchid_src: str("clients")
          - matchid_name_last_src: [Nom, "row[\"Nom d'usage\"] if (\"Nom d'usage\" in row.keys()) else ''"]
      - map:
          matchid_name_first_src: Prénom
          matchid_sex: Sexe
          matchid_date_birth_src: Date de naissance
          matchid_location_city_src: Ville de naissance
          matchid_location_depcode: Département
          matchid_location_country_src: Pays
      - french_name_normalize:
      - french_name_frequency:
      - d/m/y_date:
      - country_label:
      - french_city+dep:
      - algeria_city:

  clients_deaths_matching:
    input: clients_csv
    output: clients_x_deaths
    before: [dataprep_deaths]
    steps:
      - dataprep_clients:
      - eval:
          - first_word: next((word for word in matchid_name_first_match.split(" ") if word != ""), "")
      - join:
          type: elasticsearch
          dataset: matchid
          query:
            size: 5
            query:
              bool:
                must:
                  - bool:
                      minimum_should_match: 1
                      should:
                        - bool:
                            must:
                              - match: {matchid_name_last_match: {query: matchid_name_last_match, fuzziness: auto}}
                              - match: {matchid_date_birth_str: matchid_date_birth_str}
                        - bool:
                            must:
                              - match: {matchid_name_last_match: matchid_name_last_match}
                              - span_first: {match: {span_term: {matchid_name_first_match: first_word}}, end: 1}
                should:
                  - match: {matchid_name_match: matchid_name_match}
                  - match: {matchid_date_birth_str: {query: matchid_date_birth_str, fuzziness: 1}}
                  - match: {matchid_location_city: matchid_location_city}
      - scoring:
      - keep:
          where: matchid_hit_score > 0.05
      - eval:
          - matchid_hit_score_year: 1 if matchid_date_birth_str[:4] == hit_matchid_date_birth_str[:4] else 0
          - matchid_hit_score_month: 1 if hit_matchid_date_birth_src[4:6] in ("00", matchid_date_birth_str[4:6]) else 0
      - groupby:
          select: matchid_id
          transform:
            - matchid_hit_score: max
            - hit_matchid_id: count
          rank: [matchid_hit_score]
      - diff:

  # Only the pairs of the clients in answers.csv are learnt from.
  train:
    input: clients_x_deaths
    output: scored_csv
    steps:
      - join:
          dataset: answers_csv
          strict: {matchid_id: client}
          select: {answer: death}
      - keep:
          where: answer != ""
      - eval:
          - validation_decision: answer == hit_NUM_DECES
      - build_model:
          numerical: matchid_hit_score_(name|date|year|month|sex|location$|rank)
          target: validation_decision
          model:
            name: clients_deaths
            method: RandomForestRegressor
            parameters: {n_estimators: 40, max_depth: 8, min_samples_leaf: 3}
            tries: 2

  accept:
    input: clients_x_deaths
    output: accepted_csv
    steps:
      - apply_model:
          name: clients_deaths
          numerical: matchid_hit_score_(name|date|year|month|sex|location$|rank)
          target: matchid_hit_score_ml
      - keep:
          where: (matchid_hit_score_ml > 65) & (matchid_hit_score_rank == 1)
          select: [matchid_id, hit_NUM_DECES, confiance, matchid_hit_diff_name_last, matchid_hit_diff_date]

  # The built-in search, with no model.
  simply_match:
    input: clients_csv
    output: simply_matched_csv
    steps:
      - dataprep_clients:
      - matching:
      - keep:
          where: confiance > 55
          select: [matchid_id, hit_NUM_DECES]

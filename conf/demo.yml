# Which clients are in the register of deaths? Everyone here is invented.
# `matchbook run demo` indexes the register, then looks each client up in it.
datasets:
  demo_clients: {connector: upload, table: demo_clients.csv}
  demo_deaths: {connector: upload, table: demo_deaths.csv}
  demo_register: {connector: elasticsearch, table: demo_register}
  demo_matches:
    connector: elasticsearch
    table: demo_matches
    validation:
      key: [client_id, hit_death_id]
      columns:
        - {field: [last_name, hit_last_name], label: Surname, callBack: formatDiff}
        - {field: [first_name, hit_first_name], label: Given names, callBack: formatDiff}
        - {field: [birth_date, hit_birth_date], label: Born, callBack: formatDiff}
        - {field: [birth_town, hit_birth_town], label: Town, callBack: coloredDiff}
        - {field: confiance, label: Score, type: score, callBack: formatNumber}

recipes:
  demo_index:
    input: demo_deaths
    output: demo_register

  demo:
    before: [demo_index]
    input: demo_clients
    output: demo_matches
    steps:
      - join:
          type: elasticsearch
          dataset: demo_register
          query:
            size: 1
            query:
              bool:
                must:
                  - match: {last_name: {query: last_name, fuzziness: auto}}
                  - match: {first_name: {query: first_name, fuzziness: auto}}
                should:
                  - match: {birth_date: birth_date}
                  - match: {birth_town: birth_town}
      - eval:
          - names: jw(normalize(last_name), normalize(hit_last_name)) * jw(normalize(first_name), normalize(hit_first_name))
          - birth: levenshtein_norm(birth_date, hit_birth_date) * jw(normalize(birth_town), normalize(hit_birth_town))
          - confiance: round(100 * names * birth)
      - keep:
          where: confiance > 35

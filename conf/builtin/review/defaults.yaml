# What `validation: true` means. `global.validation` is merged over this, then the dataset's own `validation`.
actions:
  display: true
  action: {label: Results, indecision_display: true}
  done: {label: Status}
elasticsearch: {size: 200}
double_review: false
view:
  display: true
  column_name: view
  fields: {operation: excluded, names: [none]}
scores:
  column: confiance
  range: [0, 100]
  colors: {success: 80, info: 60, warning: 30, danger: 0}
  statisticsInterval: 5
  preComputed: {decision: 55, indecision: [40, 65]}
# Those that the dataset has are used. If it has none of the pairs, columns are worked out from its rows.
columns:
  - {field: matchid_id, label: Id, display: false}
  - {field: [matchid_name_last_src, hit_matchid_name_last_src], label: Last name, callBack: formatDiff}
  - {field: [matchid_name_first_src, hit_matchid_name_first_src], label: First name, callBack: formatDiff}
  - {field: [matchid_sex, hit_matchid_sex], label: Sex, callBack: formatSex}
  - {field: [matchid_date_birth_str, hit_matchid_date_birth_str], label: Birth date, callBack: formatDate}
  - {field: [matchid_location_city, hit_matchid_location_city], label: Birth city, callBack: coloredDiff}
  - {field: matchid_hit_distance, label: Distance, searchable: false, callBack: formatDistance}
  - {field: confiance, label: Score, searchable: false, type: score, callBack: formatNumber}
  - {field: matchid_hit_score, label: Pre-score, searchable: false, type: score, callBack: formatNumber}

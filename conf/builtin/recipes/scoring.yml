# Each recipe compares matchid_X with hit_matchid_X. A score runs from 0 to 1; where a side is blank it is 0.5, unknown.
recipes:
  # Searches the user's dataset `matchid`, an index of rows prepared by the same recipes.
  matching:
    steps:
      - fillna: {matchid_location_city: '', matchid_location_country: ''}
      - join:
          type: elasticsearch
          dataset: matchid
          query:
            size: 10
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
                              - match: {matchid_date_birth_str: {query: matchid_date_birth_str, fuzziness: 1}}
                should:
                  - match: {matchid_name_match: matchid_name_match}
                  - match: {matchid_location_city: matchid_location_city}
                  - match: {matchid_location_country: matchid_location_country}
      - scoring_fillna:
      - scoring:
      - keep: {where: matchid_hit_score > 0.1}

  scoring:
    steps:
      - scoring_name_lev:
      - scoring_location:
      - scoring_date:
      - scoring_sex:
      - scoring_final:

  # Before `scoring`, for data that lacks a field: it then scores as unknown.
  scoring_fillna:
    steps:
      - fillna:
          - {matchid_name_last: [], matchid_name_first: [], matchid_name_tokens: []}
          - {hit_matchid_name_last: [], hit_matchid_name_first: [], hit_matchid_name_tokens: []}
          - {matchid_name_last_match: '', matchid_name_first_match: '', hit_matchid_name_last_match: '', hit_matchid_name_first_match: ''}
          - {matchid_date_birth_str: '', matchid_sex: '', matchid_location_city: ''}
          - {hit_matchid_date_birth_str: '', hit_matchid_sex: '', hit_matchid_location_city: ''}

  # nn compares last names, pp first names, and np each with the other, in case they were swapped.
  scoring_name_lev:
    steps:
      - eval:
          - matchid_hit_score_name_lv_nn: max(levenshtein_norm(matchid_name_last, hit_matchid_name_last), levenshtein_norm(matchid_name_last_match, hit_matchid_name_last_match))
          - matchid_hit_score_name_lv_pp: max(levenshtein_norm(matchid_name_first, hit_matchid_name_first), levenshtein_norm(matchid_name_first_match, hit_matchid_name_first_match))
          - matchid_hit_score_name_lv_np: levenshtein_norm(matchid_name_last, hit_matchid_name_first) * levenshtein_norm(matchid_name_first, hit_matchid_name_last)
      - scoring_name_total:

  scoring_name_jw:
    steps:
      - eval:
          - matchid_hit_score_name_lv_nn: max(jw(matchid_name_last, hit_matchid_name_last), jw(matchid_name_last_match, hit_matchid_name_last_match))
          - matchid_hit_score_name_lv_pp: max(jw(matchid_name_first, hit_matchid_name_first), jw(matchid_name_first_match, hit_matchid_name_first_match))
          - matchid_hit_score_name_lv_np: jw(matchid_name_last, hit_matchid_name_first) * jw(matchid_name_first, hit_matchid_name_last)
      - scoring_name_total:

  # The end of those two.
  scoring_name_total:
    steps:
      - eval:
          - matchid_hit_score_name_lv_nn: matchid_hit_score_name_lv_nn if matchid_name_last and hit_matchid_name_last else 0.5
          - matchid_hit_score_name_lv_pp: matchid_hit_score_name_lv_pp if matchid_name_first and hit_matchid_name_first else 0.5
          - matchid_hit_score_name_lv_np: round(matchid_hit_score_name_lv_np, 2) if matchid_name_last and matchid_name_first else 0.0
          # One word in common is not a whole name in common.
          - matchid_hit_score_name_tokens: |
              ours, theirs = set(tokenize(matchid_name_tokens or [])), set(tokenize(hit_matchid_name_tokens or []))
              cell = round(len(ours & theirs) / max(2, min(len(ours), len(theirs))), 2)
          - matchid_hit_score_name: round(max(matchid_hit_score_name_lv_nn * matchid_hit_score_name_lv_pp, 0.7 * matchid_hit_score_name_lv_np, 0.7 * matchid_hit_score_name_tokens), 2)
          - matchid_hit_freq: max(float_val(row.get('matchid_name_last_freq')), float_val(row.get('matchid_name_first_freq'))) * float_val(row.get('matchid_hit_matches_unfiltered', 1))

  # Half for the town, a quarter for the department, a quarter for the country. Blanks never agree.
  scoring_location:
    steps:
      - eval:
          - matchid_hit_distance: distance(row.get('matchid_location_city_geopoint_2d'), row.get('hit_matchid_location_city_geopoint_2d'))
          - matchid_hit_score_location_distance: 0.0 if matchid_hit_distance == '' else round(40 / (40 + matchid_hit_distance), 2)
          - matchid_hit_score_location_lv_city: |
              ours, theirs = normalize(matchid_location_city), normalize(hit_matchid_location_city)
              cell = levenshtein_norm(ours, theirs) if ours and theirs else 0.0
          - matchid_hit_score_location_lv_city_src: |
              ours, theirs = normalize(row.get('matchid_location_city_src')), normalize(row.get('hit_matchid_location_city_src'))
              cell = levenshtein_norm(ours, theirs) if ours and theirs else 0.0
          - matchid_hit_score_location_lv_country: |
              ours, theirs = normalize(row.get('matchid_location_country')), normalize(row.get('hit_matchid_location_country'))
              cell = levenshtein_norm(ours, theirs) if ours and theirs else 0.0
          - matchid_hit_score_location_citycode: int((row.get('matchid_location_citycode') or 'none') == row.get('hit_matchid_location_citycode'))
          - matchid_hit_score_location_countrycode: int((row.get('matchid_location_countrycode') or 'none') == row.get('hit_matchid_location_countrycode'))
          - matchid_hit_score_location_citycode_history: int(any(code and code in flatten(row.get('hit_matchid_location_citycode_history')) for code in flatten(row.get('matchid_location_citycode_history'))))
          # Department 99 is abroad, but also what an unknown place gets.
          - matchid_scratch_dep: row.get('matchid_location_depcode') if row.get('matchid_location_depcode') != '99' or row.get('matchid_location_countrycode') not in (None, '', 'FRA') else ''
          - matchid_scratch_hit_dep: row.get('hit_matchid_location_depcode') if row.get('hit_matchid_location_depcode') != '99' or row.get('hit_matchid_location_countrycode') not in (None, '', 'FRA') else ''
          - matchid_hit_score_location_depcode: int((matchid_scratch_dep or 'none') == matchid_scratch_hit_dep)
          - matchid_hit_score_location: |
              same_commune = matchid_hit_score_location_citycode_history
              town = max(same_commune, matchid_hit_score_location_citycode, matchid_hit_score_location_lv_city, matchid_hit_score_location_lv_city_src, matchid_hit_score_location_distance)
              department = max(same_commune, matchid_hit_score_location_depcode)
              country = max(same_commune, matchid_hit_score_location_countrycode, matchid_hit_score_location_lv_country)
              if not (matchid_location_city and hit_matchid_location_city):
                town = max(town, 0.5)
              if not (matchid_scratch_dep and matchid_scratch_hit_dep):
                department = max(department, 0.5)
              if not (row.get('matchid_location_country') and row.get('hit_matchid_location_country')) and not (row.get('matchid_location_countrycode') and row.get('hit_matchid_location_countrycode')):
                country = max(country, 0.5)
              cell = round(town / 2 + department / 4 + country / 4, 2)
      - delete: {select: matchid_scratch_.*}

  # 1 January often stands for an unknown day.
  scoring_date:
    steps:
      - eval:
          - matchid_hit_score_date: |
              ours, theirs = str(matchid_date_birth_str or ''), str(hit_matchid_date_birth_str or '')
              cell = round(levenshtein_norm(ours, theirs) ** 2 * (0.9 if ours.endswith('0101') else 1), 2) if ours[:1].isdigit() and theirs[:1].isdigit() else 0.5

  scoring_sex:
    steps:
      - eval:
          - matchid_hit_score_sex: |
              codes = {'m': 1, 'h': 1, 'male': 1, 'homme': 1, 'masculin': 1, 'mr': 1, 'monsieur': 1, '0': -1, '0 0': -1,
                       'f': 2, 'female': 2, 'femme': 2, 'feminin': 2, 'mme': 2, 'mlle': 2, 'madame': 2}
              ours, theirs = [float_val(sex) or codes.get(normalize(str(sex)).strip()) for sex in (matchid_sex, hit_matchid_sex)]
              cell = int(ours == theirs) if ours and theirs else 0.5

  scoring_final:
    steps:
      - eval:
          - matchid_hit_score: round(matchid_hit_score_name * matchid_hit_score_date * (0.2 + 0.8 * matchid_hit_score_location) * (1 + matchid_hit_score_sex) / 2, 2)
          - confiance: round(100 * matchid_hit_score)
          - scoring_version: "'scoring_lev'"

  # After `scoring`: each field's value where the two sides agree, or else `ours <> theirs`.
  diff:
    steps:
      - eval:
          - matchid_hit_diff_name_last: |
              ours, theirs = ', '.join(flatten(matchid_name_last or [])), ', '.join(flatten(hit_matchid_name_last or []))
              cell = ours if ours == theirs or matchid_hit_score_name_lv_nn == 1 else f'{ours} <> {theirs}'
          - matchid_hit_diff_name_first: |
              ours, theirs = ', '.join(flatten(matchid_name_first or [])), ', '.join(flatten(hit_matchid_name_first or []))
              cell = ours if ours == theirs or matchid_hit_score_name_lv_pp == 1 else f'{ours} <> {theirs}'
          - matchid_hit_diff_date: |
              ours, theirs = matchid_date_birth_str or '', hit_matchid_date_birth_str or ''
              cell = ours if ours == theirs else f'{ours} <> {theirs}'
          - matchid_hit_diff_location: |
              ours, theirs = matchid_location_city or '', hit_matchid_location_city or ''
              cell = ours if ours == theirs or matchid_hit_score_location == 1 else f'{ours} <> {theirs}'
          - matchid_hit_diff_src: |
              ours, theirs = row.get('matchid_src') or '', row.get('hit_matchid_src') or ''
              cell = ours if ours == theirs else f'{ours} <> {theirs}'
          - matchid_hit_diff_id: |
              ours, theirs = row.get('matchid_id') or '', row.get('hit_matchid_id') or ''
              cell = ours if ours == theirs else f'{ours} <> {theirs}'

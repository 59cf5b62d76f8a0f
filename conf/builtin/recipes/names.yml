recipes:
  # Spells out, in the columns matchid_scratch_*, the letters that `normalize` would drop.
  plain_letters:
    steps:
      - replace:
          select: matchid_scratch_.*
          regex: {'[œŒ]': oe, '[æÆ]': ae, ß: ss, '[øØ]': o, '[łŁ]': l, '[đĐ]': d, ı: i, '[’‐–]': ' '}

  # Reads matchid_name_last_src and matchid_name_first_src: each a text, or a list of variants.
  french_name_normalize:
    steps:
      - map:
          matchid_scratch_last: matchid_name_last_src
          matchid_scratch_first: matchid_name_first_src
      - plain_letters:
      - eval:
          - matchid_name_last: list(dict.fromkeys(str(name).strip() for name in normalize(flatten(matchid_scratch_last))))
          - matchid_name_first: list(dict.fromkeys(str(name).strip() for name in normalize(flatten(matchid_scratch_first))))
          - matchid_name_last_first: matchid_name_last[0] if matchid_name_last else ''
          - matchid_name_last_second: matchid_name_last[1] if len(matchid_name_last) > 1 else ''
          - matchid_name_last_match: matchid_name_last_first
          - matchid_name_first_first: matchid_name_first[0] if matchid_name_first else ''
          - matchid_name_first_second: matchid_name_first[1] if len(matchid_name_first) > 1 else ''
          - matchid_name_first_match: |
              ' '.join(matchid_name_first_first.split()[:2])
          - matchid_name_norm: list(dict.fromkeys(matchid_name_last + matchid_name_first))
          - matchid_name_match: |
              ' '.join(matchid_name_norm)
          - matchid_name_tokens: matchid_name_match.split()
          - matchid_name_len: len(matchid_name_tokens)
      # Le Gall and Legall get the same key.
      - replace:
          select: matchid_name_(last_|first_)?match
          regex: {'\b(le|du|de) ': '\1'}
      - delete: {select: matchid_scratch_.*}

  # After french_name_normalize.
  french_name_frequency:
    steps:
      # The first two words stay together if they are a known compound, such as Jean-Pierre.
      - eval:
          - matchid_scratch_pair: |
              ' '.join(matchid_name_first_first.split()[:2])
      - join:
          dataset: french_first_names
          strict: {matchid_scratch_pair: first_name}
          select: {matchid_scratch_known: frequency}
      - eval:
          - matchid_name_first: |
              words = ' '.join(matchid_name_first).split()
              if matchid_scratch_known:
                words = [matchid_scratch_pair] + words[matchid_scratch_pair.count(' ') + 1:]
              cell = list(dict.fromkeys(words))
          - matchid_name_first_first: matchid_name_first[0] if matchid_name_first else ''
          - matchid_name_first_second: matchid_name_first[1] if len(matchid_name_first) > 1 else ''
          - matchid_name_first_len: len(matchid_name_first)
          - matchid_name_first_first_len: len(matchid_name_first_first.split())
      - join:
          dataset: french_first_names
          strict: {matchid_name_first_first: first_name}
          select: {matchid_name_first_freq: frequency}
      - join:
          dataset: french_first_names
          strict: {matchid_name_first_second: first_name}
          select: {matchid_name_first_second_freq: frequency}
      - join:
          dataset: french_last_names
          strict: {matchid_name_last_first: last_name}
          select: {matchid_name_last_freq: frequency}
      - join:
          dataset: french_last_names
          strict: {matchid_name_last_second: last_name}
          select: {matchid_name_last_second_freq: frequency}
      - to_float:
          select: matchid_name_(first|last)(_second)?_freq
          na_value: 0.0
      - delete:
          select: (matchid_scratch_.*|matchid_name_(first|last)_(first|second))

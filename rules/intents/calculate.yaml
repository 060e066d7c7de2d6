# The calculator answers only when it can parse the whole message, so this pattern need not be exact.

intents:
  calculate:
    patterns:
      - '(whats |what is |calculate |compute )?(?=.*\d.*([-+*/×÷^x%]|plus|minus|times|divided|percent).*\d)([\d.,()=+*/×÷^x% -]|plus|minus|times|divided by|percent|of)++'
      - '(whats |what is )?(the (sum|product|square root) of|add|subtract|multiply|divide) (?&number)( (and|to|from|by) (?&number))?(?(DEFINE)(?<number>[\d.,]+|(zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(twen|thir|for|fif|six|seven|eigh|nine)ty( \w+)?)))'
    client_tools: ['calc|math|arithmetic|^(add|subtract|multiply|divide|sum)(_?(numbers|two_numbers))?$']
    # Here the same signs may mean something else, or the point is how a machine gets them wrong.
    unsafe_after:
      - '\b(modul(o|ar|us)|mod \d|binary|hex(adecimal)?|octal|base[ -]\d+|xor|bitwise)\b'
      - '\b(float(ing|s)?|ieee|integer division|overflow|repl|coercion|precedence|compiler|latex)\b'
      - '\b(round(ed|ing)?(?!-)|significant (figures|digits)|decimal places|fractions?|homework|quiz)\b'
      - '\b(in|with|using) (python|javascript|js|java|rust|sql|bash|excel|c)\b'

  convert:
    client_tools: ['convert_?units?|unit_?conver']
    unsafe_after:
      - '\b(round(ed|ing)?(?!-)|significant (figures|digits)|decimal places|homework|quiz)\b'
      - '\b(gold|silver|platinum|bullion|nautical)\b'   # troy ounces, and other miles

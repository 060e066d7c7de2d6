# The time and date, here and now. The plugins of these names read other places and days.

intents:
  time:
    patterns:
      - '((can|could|would) you (please )?(tell|give) me|tell me|give me|do you (know|have)|(have you )?got|i (need|want|would like) to know|let me know|whats|what is) the (current |exact |local )?time( (right )?now| here)?'
      - '(((can|could|would) you (please )?)?tell me|do you know|any idea|i (need|want|would like) to know|let me know) what time it is( (right )?now| here)?'
      - 'what time is it( (right )?now| here| currently| exactly)?|(the )?current time|time (now|please)'
    replies:
      - It's {time} {zone}.
    client_tools: ['(\b|_)(get_?)?(current_?)?(date)?time(\b|_)|clock']
    # The conversation has set another clock...
    unsafe_after: &another_clock
      - '\b(today( is| as|.s date)|current (date|time|year)|the (date|time|year) is|it is( now)?)\b[^\n]{0,30}\d'
    # ...or the person may be in another zone, which matters unless they name a place.
    unsafe_here_after: &another_zone
      - '\btime ?zones?\b|\b(utc|gmt|[ecmp][sd]t|cest?|cet|bst|ist|jst)\b|\blocal time\b|\bjet ?lag'
      - '\b(i.?m|i am|we.?re|we are|lives?|living|based|located|landed|staying|arrived?|moved|fly\w*|flew|travel\w*|trip|visiting)\b[^.\n]{0,20}\b(in|to|from) (?-i:\p{Lu})'
      - '\b(in|to) (?-i:\p{Lu}\p{Ll}+)[^.\n]{0,20}\b(right now|now|today|tonight|this week)\b'

  date:
    patterns:
      - '(((can|could|would) you (please )?)?(tell|give) me|do you (know|have)|i (need|want|would like) to know|whats|what is) (todays date|the (current date|(date|day)( of the week)? today))'
      - '(((can|could|would) you (please )?)?tell me|do you know|i (need|want|would like) to know) what (todays date is|the date is today|(day|date) it is( today)?|day today is)'
      - 'what (day( of the (week|month))?|date|month|year) is (it( today| now)?|today)'
      - '(whats|what is|((can|could|would) you (please )?)?tell me) the date|(whats|what is) today|todays date|(the )?current date'
    replies:
      - Today is {date}.
    client_tools: ['(\b|_)(get_?)?(current_?)?date(time)?(\b|_)|clock']
    unsafe_after: *another_clock
    unsafe_here_after: *another_zone

# Greetings, thanks, goodbyes and acknowledgements. docs/policies.md describes every key.
#
# Patterns see the message in lower case, without punctuation, apostrophes or smileys:
# "That's all, thanks!" is `thats all thanks`.

# Words that change nothing at the start or end of a short message.
padding: [
  ok, okay, alright, oh, ah, well, um, hey, please, pls,
  great, awesome, perfect, cool, nice, excellent, brilliant, wonderful, lovely, sweet, amazing,
  fantastic, friend, buddy, mate, pal, man, dude, bro, ai, assistant, bot, senter,
]

intents:
  greeting:
    patterns:
      - '(hi+|hello+|hey+|heya|hiya|howdy|yo|wass?up|greetings)( (there|again|all|everyone))?'
      - '(good )?(morning|afternoon|evening)|good day'
      - '((hi|hello) )?(how are (you|things)( doing)?( today)?|hows (it going|life|everything)|are you (doing )?(ok(ay)?|well|alright))'
    examples:
      - top of the morning to you
    replies:
      - when: '\bhow|\b(are|have) you\b|\bis everything\b|\bhope\b'
        say: Doing well, thanks. How can I help?
      - Hello! How can I help?
    unsafe_after: &next_word_to_translate ['\bhow (do you|do i|would you|to) say\b']
    languages:
      fr: {phrases: [coucou, bonjour, bonsoir], say: 'Bonjour ! Comment puis-je vous aider ?'}
      es: {phrases: [hola, buenos dias, buenos días, buenas tardes, hola buenos dias, hola buenos días, hola buenas tardes], say: '¡Hola! ¿En qué puedo ayudarte?'}
      de: {phrases: [moin, moin moin, guten tag, guten abend, guten morgen], say: 'Hallo! Wie kann ich helfen?'}
      it: {phrases: [buonasera, buongiorno], say: 'Salve! Come posso aiutarti?'}
      pt: {phrases: [olá, bom dia, boa tarde], say: 'Olá! Como posso ajudar?'}
      nl: {phrases: [goedemorgen, goedemiddag, goedenavond], say: 'Hallo! Hoe kan ik helpen?'}
      pl: {phrases: [dzień dobry], say: 'Dzień dobry! W czym mogę pomóc?'}
      tr: {phrases: [merhaba, günaydın], say: 'Merhaba! Nasıl yardımcı olabilirim?'}
      ru: {phrases: [привет, добрый день, здравствуйте], say: 'Здравствуйте! Чем могу помочь?'}
      ar: {phrases: [مرحبا, مرحباً], say: 'مرحباً! كيف يمكنني مساعدتك؟'}
      hi: {phrases: [नमस्ते], say: 'नमस्ते! बताइए, क्या मदद चाहिए?'}
      zh: {phrases: [你好, 您好, 早上好], say: '你好！有什么需要？'}
      ja: {phrases: [おはよう, こんにちは, こんばんは, おはようございます], say: 'こんにちは。何をお手伝いしましょうか？'}
      ko: {phrases: [안녕하세요], say: '안녕하세요! 무엇을 도와드릴까요?'}

  thanks:
    patterns:
      - '(many )?(thanks|thank (you|u)|thankyou|thx|thanx|tysm|ty)( (so|very) much| a (lot|ton|million|bunch)| again| kindly)?'
      - 'much (appreciated|obliged)|(i )?(really )?appreciate (it|that)'
    examples:
      - you're a lifesaver
    replies:
      - You're welcome!
    languages:
      fr: {phrases: [merci, merci bien, merci beaucoup, merci infiniment], say: 'Avec plaisir !'}
      es: {phrases: [gracias, mil gracias, muchas gracias], say: '¡De nada!'}
      de: {phrases: [danke, danke dir, dankeschön, danke sehr, danke schön, vielen dank], say: 'Gern geschehen!'}
      it: {phrases: [grazie, grazie mille], say: 'Prego!'}
      pt: {phrases: [obrigado, obrigada, muito obrigado, muito obrigada], say: 'De nada!'}
      nl: {phrases: [bedankt, dankjewel, dank u wel, dank jewel, dankje wel, dank je wel], say: 'Graag gedaan!'}
      pl: {phrases: [dzięki, dziękuję, dziękuję bardzo], say: 'Proszę bardzo!'}
      tr: {phrases: [teşekkürler, teşekkür ederim], say: 'Rica ederim!'}
      ru: {phrases: [спасибо, большое спасибо, спасибо большое, большое спасибо большое], say: 'Пожалуйста!'}
      ar: {phrases: [شكرا, شكراً], say: 'عفواً!'}
      hi: {phrases: [धन्यवाद, शुक्रिया], say: 'कोई बात नहीं!'}
      zh: {phrases: [多谢, 谢谢, 谢谢你], say: '不客气！'}
      ja: {phrases: [ありがとう, どうもありがとう, ありがとうございます, ありがとうございました, どうもありがとうございます, どうもありがとうございました], say: 'どういたしまして。'}
      ko: {phrases: [고마워, 고마워요, 감사합니다, 고맙습니다], say: '천만에요!'}

  goodbye:
    patterns:
      - '(thanks |thank you )?(good ?bye|bye+( bye)?|good ?night|see (you|ya)( later| soon)?)( for now)?'
      - '(no |nope )?(thats|that is|that will be) all( for now)?( thanks| thank you)?'
      - '(no|nope) (thanks|thank you)'
      - 'take care|take it easy|farewell|(until|till) next time|have a (good|nice|great) (one|day|night|evening|weekend)'
      - '(talk to|catch) you (later|soon)|im (out of|outta) here|i (have|need|got) to (go|run|get going)( now)?|gotta (go|run)'
      - '(no|nope) (im|i am|were) (all )?(good|set|done)( for now)?( thanks| thank you)?'
    examples:
      - over and out
    replies:
      - when: 'thank|appreciat'
        say: You're welcome. Take care!
      - Take care!
    unsafe_after: *next_word_to_translate
    languages:
      fr: {phrases: [au revoir, à bientôt, bonne nuit, bonne soirée, bonne journée], say: 'Au revoir !'}
      es: {phrases: [adios, adiós, hasta luego, hasta pronto, hasta mañana], say: '¡Hasta luego!'}
      de: {phrases: [tschüss, gute nacht, auf wiedersehen], say: 'Bis bald!'}
      it: {phrases: [buonanotte, arrivederci], say: 'Arrivederci!'}
      pt: {phrases: [tchau, até logo], say: 'Até logo!'}
      ru: {phrases: [до свидания], say: 'До свидания!'}
      zh: {phrases: [再见], say: '再见！'}
      ja: {phrases: [さようなら], say: 'さようなら。'}

  # Answered only straight after one of the proxy's own answers. Anywhere else, a bare yes or
  # stop is meant for the upstream.
  ack:
    patterns:
      - 'yes|yeah|yep|yup|no|nope|ok(ay)?|k|sure|stop|got it|understood|noted|i see|fine'
      - 'alright|all right|great|awesome|perfect|cool|nice|excellent|good|sounds good'
    replies:
      - OK.

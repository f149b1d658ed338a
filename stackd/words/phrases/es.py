"""Spanish."""

AGENT = {
    "asks": r"(?<=^¿)\w{1,20}",
    "offer": r"""
        (?:quieres?|deseas?|gustaría|parece(?: bien)?) (?:que|si)|puedo|debo|procedo|contin[uú]o
        sigo|seguimos|continuamos
        (?<=¿)(?:l[oa]s? )?(?:hago|paso|aplico|añado|agrego|arreglo|corrijo|empiezo|actualizo)
    """,
    "soft": r"""
        si (?:quieres?|lo deseas?|te parece|prefieres)…(?:puedo|\w{2,14}o)|también puedo
        si quieres que
        (?:dime|avísame) si (?:quieres|debo|hago)
    """,
    "open": r"qué|cuál(?:es)?|dónde|cómo|cuándo|cuánt[oa]s?|quién",
    "either": r"""
        (?<=\w )(?<!com )(?<!para )(?<!ar )(?<!er )o(?= \w{1,20}(?: \w{1,20}){0,3}\?)
        o (?:prefieres?|bien|mejor)
    """,
    "opinion": r"prefieres?|opinas?|piensas|tu decisión|te gustaría(?! que)",
    "onward": r"""
        contin[uú]~|sig[oa]|seguir|seguimos|proced[oae]r?|siguiente|el resto|restantes|paso \d
    """,
    "risky": r"""
        publi(?:c|qu)~|despl(?:ieg|eg)~|elimin[oea]r?|eliminará|borr[oea]r?|borrará|fusion[oea]r?
        sobrescrib~|producción|sub[oa]|subir|forz~|env[ií][oea]r?|vac[ií][oea]r?|descart[oea]r?
        (?:abr|cre)~ (?:el|un|una|la) (?:pr|pull request)|commitee?~
    """,
    "intent": r"voy a|va a|\w{2,14}(?:ará|erá|irá|aré|eré|iré)n?|falta|queda",
    "plan": r"propuesta|propongo|enfoque|diseño",
    "signoff": r"(?:te|le) parece(?! (?:bien )?(?:si|que))|de acuerdo|apruebas?|está bien así",
    "leave": r"""
        (?:necesit|requier|esper|pendiente)~
            …(?:aprobación|permiso|confirmación|autorización|visto bueno)
        ^confirma|por favor,? confirm~
        si (?:te parece bien|estás de acuerdo|l[oa] apruebas|me das (?:el )?(?:ok|visto bueno))
        dame (?:el|un|tu|luz) (?:ok|visto bueno|verde)
    """,
    "need": r"""
        inici(?:a|e|ar) sesión|necesito (?:que|tu|su)|no puedo (?:continuar|seguir)
        ind[ií](?:ca|que)me|env[ií]ame|pásame|(?:dime|avísame) (?:cu[aá]ndo|cuál|qué)
        por favor,? (?:ejecut|proporcion|eli[gj]|compart|peg|introdu)~|espero tu
        ^(?:entra|accede|autent[ií]cate)…primero
        (?:péga|mánda|cuénta|compárte|muéstra|confírma)me|dime (?:lo que|cómo)
    """,
    "courtesy": r"""
        algo más|(?:en qué|cómo) (?:te |le )?puedo ayudar~|(?:avísame|dime) si|no dudes
        alguna (?:otra )?(?:duda|pregunta)
    """,
    "done": r"list[oa]s?|hecho|terminad[oa]s?|completad[oa]s?|pasan|terminé",
    "next": r"""
        (?:^|ahora |continuación,? |luego )
            (?:voy a|vamos a|déjame|procedo a) (?!esperar|parar)\w{2,16}
        ^(?:ahora|a continuación|luego),? (?!esperar)\w{2,14}ré
    """,
    "later": r"si|cuando|en cuanto|tu|mañana|más tarde",
    "background": r"""
        en segundo plano|(?:sigue|todavía está|aún está)n? (?:ejecut|corr|en curso)~|esperando a que
    """,
    "act": r"""
        por favor|^(?:ejecuta|prueba|reinicia|abre|comprueba|revisa|dime|elige)
        (?:tienes|tendrás) que|debes|necesitas
    """,
    "option": r"opci(?:ón|ones)|alternativas?|recomiendo",
    "other": r"o (?:prefieres?|quieres?|mejor)",
    "begin": r"implement~|empie[zc]~|empezar|comien[zc]~|ejecut[oe]",
    "small": r"""
        (?:añad|agreg|arregl|corrij|actuali|revis|escrib|apliq|investig)~|también
        (?:aplic|ajust|cambi|document|refactori|prueb|verifi|analic|corrig)~|cree|creo
    """,
    "ready": r"list[oa] para|cuando quieras",
    "effect": r"(?:eliminar|borrar|sobrescribir|perder)án?|borra|elimina|sobrescribe",
    "vague": r"(?<=^¿)(?:contin[uú]o|sigo|procedo|lo hago)",
    "resume": r"contin[uú]~|sig[oa]|seguimos",
    "step": r"(?:paso|fase) \d|siguiente|el resto|restantes",
    "person": r"te|tu|quieres|prefieres|debo",
    "unshared": r"sin (?:commit|subir)|no (?:he hecho|hice) (?:commit|push)",
    "permit": r"me (?:permites|autorizas)",
}

USER = {
    "stop": r"""
        para|pare|parar|paremos|paramos|detente|alto|basta|pausa|pausemos|(?:es )?suficiente
        no (?:sigas|contin[uú]es)
    """,
    "wait": r"""
        espera|d[eé]j(?:alo|émoslo|emoslo)|eso es todo
    """,
    "quit": r"""
        (?:suficiente|todo|basta|terminamos|está bien) por hoy
        (?:seguimos|continuamos) (?:mañana|luego)
    """,
    "go": r"""
        no pares|s[ií]|vale|dale|claro|contin[uú]a|continuar|sigue|adelante|procede|hazlo|termina
        de acuerdo
    """,
    "resume": r"""
        (?:contin[uú]a|continuar|sigue|adelante|procede)(?=\W*$| (?:con|hasta|pero|y|donde|desde)\b)
        sigue (?:trabajando|intentando|adelante)|(?:reanuda|retoma) (?:el|la|los|las)|no pares
        (?:int[eé]nta(?:lo)?|prueba) (?:de nuevo|otra vez)|vuelve a intentarlo
    """,
    "filler": r"""
        por favor|por (?:ahora|hoy)|un momento|aqu[ií]|ah[ií]|ya|gracias|bueno|vale|y|vamos a
        hagamos una
    """,
    "work": r"""
        con|el|la|los|las|lo|resto|demás|tareas?|pendientes|restantes|pasos?|siguiente|todo
        que falta
    """,
    "consult": r"""
        (?:preg[uú]nta|cons[uú]lta|confirma|espera|pide)~
            …(?:cada (?:paso|cambio|fase|tarea)|entre pasos)
        espera mi
    """,
    "alone": r"no (?:me )?(?:preguntes|consultes|esperes|pidas)|sin (?:preguntar|consultar)~",
    "also": r"ahora|también|otra cosa|por cierto",
    "back": r"eso|esto",
    "wish": r"quiero|añade|agrega|crea|escribe|nuev[oa]",
    "reply": r"^(?:sí|pero|por qué|vale|sigue)",
    "routine": r"pruebas|rama",
    "trouble": r"todavía|sigue fallando|falla|no funciona",
    "apart": r"^(?:otro tema|cambiando de tema|nueva tarea)",
}

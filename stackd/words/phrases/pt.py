"""Portuguese."""

AGENT = {
    "offer": r"""
        (?:quer|queres|deseja|gostaria) que|posso|devo|continuo|prossigo|sigo|podemos
        deseja \w{2,14}r|quer \w{2,14}r
        ^(?:\w{2,14}o) (?:também|isso|agora)
    """,
    "soft": r"""
        se (?:você )?(?:quiser|preferir|desejar)…(?:posso|\w{2,14}o)|também posso|se quiser
        me (?:diz|diga|avis[ae]) se (?:quer|quiser|posso|devo)
    """,
    "open": r"qual|quais|o que|onde|^como|^quando|quant[oa]s?|quem|por que",
    "either": r"ou",
    "opinion": r"prefere~|acha|sua (?:decisão|opinião)",
    "onward": r"""
        continu[oae]r?|prossig[oa]|prosseguir|seguir|avanç~|próxim[oa]|o resto|restantes?
        (?:passo|etapa) \d
    """,
    "risky": r"""
        commitar|publi(?:c|qu)~|implant[oae]r?|exclu(?:o|a|ir|irá)|apag(?:o|ue|ar|ará)|delet[oa]r?
        mescl~|sobrescrev~|produção|envi[oea]r?|forçar|descart[oea]r?|dropar
        remov(?:o|a|er)…(?:tabela|banco|arquivos?|branch|dados)
        (?:abr|cri)~ (?:o|um|uma|a) (?:pr|pull request)|com+it[eo]|subir|subo|mergear
    """,
    "intent": r"vou|vai|irá|\w{2,14}(?:ará|erá|irá|arei|erei|irei)|falta",
    "plan": r"plano|proposta|proponho|abordagem",
    "signoff": r"de acordo|concorda|aprova|(?:está|parece) (?:bom|certo|ok)|faz sentido|pode ser",
    "leave": r"""
        (?:precis|requer|exige|aguard|depende)~…(?:aprovação|permissão|confirmação|autorização)
        ^confirme|por favor,? confirme
        se (?:você )?(?:aprovar|concordar|estiver de acordo)|se estiver (?:tudo )?(?:ok|certo|bom)
        me d[áê] (?:um|o|seu) (?:ok|aval|sinal)
    """,
    "need": r"""
        (?:faça|fazer) (?:o )?login|inicie sessão|preciso (?:que|d[ao] (?:sua|seu))
        não (?:posso|consigo) (?:continuar|prosseguir)|me (?:diga|avise|informe) (?:qual|quando|o)
        me (?:envie|passe|mande)|aguardo (?:a |o )?(?:sua|seu)
        por favor,? (?:execute|rode|forneça|escolha|informe|cole|envie)
        ^(?:entre|acesse|autentique-se)…primeiro
        me (?:manda|envia|passa|mostr[ae]|cont[ae])|me (?:diz|fala|avisa) (?:qual|quando|o que|como)
        (?:col[ae]|mand[ae]) aqui
    """,
    "courtesy": r"""
        mais alguma|algo mais|como posso (?:te )?ajudar|(?:avise|diga) se|à disposição
        qualquer dúvida|é só
    """,
    "done": r"pront[oa]s?|feit[oa]|conclu[ií]~|passa(?:m|ram|ndo)|terminei",
    "next": r"""
        (?:^|agora,? |seguida,? |seguir,? )(?:eu )?
            (?:vou|vamos|deixa eu|deixe-me) (?!esperar|aguardar|parar)\w{2,16}
    """,
    "later": r"se|quando|assim que|você|sua|seu|amanhã|mais tarde",
    "background": r"""
        em segundo plano|ainda est(?:á|ão) (?:rodando|em execução|executando)
        aguardando (?:o|a) (?!sua|seu)\w{2,14}
    """,
    "act": r"""
        por favor|^(?:execute|rode|teste|reinicie|abra|verifique|escolha|tente)
        você (?:precisa|deve|tem que)|me (?:diga|avise)
    """,
    "option": r"opç(?:ão|ões)|alternativas?|recomendo",
    "other": r"ou (?:você|prefere|quer)",
    "begin": r"implement~|come[çc]~|inici[oea]r?|executar",
    "small": r"""
        (?:adicion|corrij|corrig|atualiz|verifi|escrev|apliq|investig|ajust)~|também
        (?:aplic|document|refator|revis|analis|arrum|consert)~|crie|rode|teste
    """,
    "ready": r"pront[oa] para|quando quiser",
    "effect": r"""
        (?:apagar|excluir|remover|sobrescrever)(?:á|ão)|ser(?:á|ão) (?:apagad|excluíd|perdid)~|apaga
        exclui|sobrescreve
    """,
    "vague": r"^(?:continuo|prossigo|posso (?:continuar|prosseguir))",
    "resume": r"continu~",
    "step": r"(?:passo|etapa|fase) \d|próxim[oa]|o resto|restantes?",
    "person": r"você|vocês|eu|devo|quer",
    "unshared": r"sem commit|não (?:fiz|foi feito) (?:o )?(?:commit|push)|não commitad~",
    "permit": r"autoriza|me permite",
}

USER = {
    "stop": r"""
        pare|parar|chega|pausa|pause|pausar|(?:é o )?suficiente|não (?:continue|prossiga)
    """,
    "wait": r"""
        espere|espera|aguarde|é só
    """,
    "quit": r"""
        (?:chega|suficiente|só|tudo|isso) por hoje|por hoje (?:é|chega)
        continuamos (?:amanhã|depois)
    """,
    "go": r"""
        não pare|sim|pode|continu[ae]r?|prossiga|prosseguir|siga|segue|seguir|vai|manda ver|termine
        beleza|em frente
    """,
    "resume": r"""
        (?:continu[ae]r?|prossiga|prosseguir|siga|retome)
            (?=\W*$| (?:com|até|mas|e|de onde|em frente)\b)
        (?:continue|retome) (?:o|os|as|a \w+ção)|tent[ae] (?:de novo|novamente|outra vez)|não pare
    """,
    "filler": r"""
        por favor|por (?:enquanto|agora|hoje|aqui)|um (?:momento|pouco)|aqui|aí|agora|obrigad[oa]
        vamos|pode|e|já
    """,
    "work": r"com|o|a|os|as|resto|restantes?|tarefas?|pendentes|passos?|próxim[oa]|tudo",
    "consult": r"""
        (?:pergunt|consult|confirm|esper|aguard|peça)~
            …(?:cada (?:passo|etapa|mudança|tarefa)|entre (?:os passos|as etapas))
        (?:espere|aguarde) (?:o |a )?(?:meu|minha)
    """,
    "alone": r"não (?:me |precisa (?:me )?)?(?:pergunt|consult|esper|peça)~|sem (?:me )?perguntar",
    "also": r"agora|também|outra coisa|aliás",
    "back": r"isso|isto",
    "wish": r"quero|adicione|crie|escreva|nov[oa]",
    "reply": r"^(?:sim|não|mas|pode)",
    "routine": r"testes",
    "trouble": r"ainda|erro|falh~|não funciona",
    "apart": r"^(?:outro assunto|mudando de assunto|nova tarefa)",
}

"""French."""

AGENT = {
    "asks": r"^(?:dois|puis)-je|^(?:veux-tu|voulez-vous|souhaitez-vous)",
    "offer": r"""
        (?:veux|voulez|souhaite[sz])(?:-tu|-vous)? que|(?:dois|puis)-je|je peux
        on (?:continue|passe|y va)
        ^je (?:l[ea]s? )?(?:continue|passe|poursuis|lance|corrige|fais|commence)
        ^j'(?:ajoute|applique)|(?:veux-tu|voulez-vous|souhaitez-vous|tu veux) \w{2,14}(?:er|ir)
        ^je (?:l[ea]s? )?mets|tu veux qu~
    """,
    "soft": r"""
        si (?:tu (?:le )?(?:veux|souhaites)|vous (?:le )?(?:voulez|souhaitez)|besoin)…je
        je peux aussi|si (?:tu veux|vous voulez)
        (?:dis|dites)-moi si (?:je|tu veux|vous voulez)
    """,
    "open": r"quel(?:le)?s?|l[ea]quel~|où|^comment|^quand|combien|pourquoi|qu'est-ce|^que|quoi",
    "either": r"ou",
    "opinion": r"préf[eèé]r~|pense[sz]|(?:ton|votre) (?:avis|choix)",
    "onward": r"continue~|poursui~|suivante?s?|la suite|le reste|restante?s?|étape \d",
    "risky": r"""
        committ?e~|pouss(?:e|er)|pusher|publi(?:e|er)|déplo[iy]~|supprim(?:e|er|era)
        effac(?:e|er|era)|fusionn(?:e|er)|merger|écras(?:e|er|era)|réinitialis~|envo(?:ie|yer)|vider
        irréversible|(?:ouvr|cré)~ (?:la|une) (?:pr|pull request)
    """,
    "intent": r"vais|va|\w{2,14}(?:era|erai|ira|eront)|ensuite|il reste",
    "plan": r"proposition|approche|conception",
    "signoff": r"(?:te|vous) (?:convient|va)|d'accord|valide[sz]|approuve[sz]",
    "leave": r"""
        (?:besoin|nécessit|requier|attend|attente|exige|faut)~
            …(?:approbation|accord|autorisation|validation|confirmation|feu vert)
        (?:merci de|veuillez) (?:confirmer|valider|approuver)
        si (?:ça|cela|c'est bon|le plan) (?:te|vous|pour)|si (?:tu valides|vous validez)
        (?:ton|votre|le) feu vert
    """,
    "need": r"""
        connecte[sz]?-(?:toi|vous)|(?:te|vous) connecter
        j'ai besoin (?:que|de (?:ton|ta|tes|votre|vos))|ne peux pas (?:continuer|poursuivre)
        (?:veuillez|merci de) \w{2,14}|(?:dis|dites)-moi (?:quand|quel~|l[ea]quel~)
        (?:envoie|envoyez|donne|donnez|indique|indiquez)-moi|j'attends (?:ta|ton|votre|vos)
        (?:dis|dites)-moi (?:ce qu~|comment)|(?:colle|montre)z?-moi
    """,
    "courtesy": r"""
        autre chose|comment puis-je…aider|n'hésite~|(?:dis|dites)-moi si|d'autres questions
    """,
    "done": r"terminée?s?|faite?|finie?|passent|corrigée?s?|prête?",
    "next": r"""
        (?:^|maintenant,? |ensuite,? )
            (?:je vais|laisse[z]?-moi|passons) (?!attendre|m'arrêter|savoir)\w{1,16}
        ^(?:maintenant|ensuite),? je (?!peux|suis)\w{2,14}
    """,
    "later": r"si|quand|dès que|une fois|tu|vous|votre|demain|plus tard",
    "background": r"""
        en arrière-plan|(?:toujours|encore) en cours|tourne (?:encore|toujours)
        j'attends (?:la fin|que)
    """,
    "act": r"""
        s'il (?:te|vous) pla[iî]t|^(?:lance|essaie|essaye|teste|redémarre|ouvre|vérifie|exécute)z?
        (?:tu dois|vous devez)
    """,
    "option": r"options?|possibilités|recommande",
    "other": r"ou (?:tu|vous|préf~|veux|voulez|bien|plutôt)",
    "begin": r"implément~|commence~|démarre~|exécute~",
    "small": r"""
        (?:ajout|corrig|vérifi|écriv|appliqu|regard|ajust)~|à jour|aussi
        (?:modifi|document|test|analys|creus|refactor|nettoi|rédig)~
    """,
    "ready": r"prête? (?:à|pour)|quand (?:tu veux|vous voulez)",
    "effect": r"""
        (?:supprimer|effacer|écraser)(?:a|ont)|ser(?:a|ont) (?:supprim|perdu|effac)~|supprime|efface
        écrase
    """,
    "vague": r"^(?:je|on) (?:continue|poursuis|y va)",
    "resume": r"continue~|poursui~",
    "step": r"(?:étape|phase) \d|suivante?s?|la suite|le reste",
    "person": r"tu|vous|je|on",
    "unshared": r"(?:pas|non|rien) (?:encore |été )?(?:commit|pouss)~",
    "permit": r"puis-je|m'autorise~",
}

USER = {
    "stop": r"""
        (?:s')?arr[êe]t(?:e|ez|ons)(?:-toi|-vous|-nous| tout| ça)?|pause|[çc]a suffit|assez
        ne continue~ pas|restons-en
    """,
    "wait": r"""
        attends|attendez|c'est tout
    """,
    "quit": r"""
        (?:suffit|assez|tout|bon|fini) pour aujourd'hui|(?:reprend|continue)~ (?:demain|plus tard)
    """,
    "go": r"""
        ne t'arrête pas|oui|ouais|d'accord|continue[zr]?|vas-y|allez-y|poursui(?:s|vez)|termine[z]?
        finis|fais-le
    """,
    "resume": r"""
        (?:continuez?|poursui(?:s|vez)|reprends|reprenez|vas-y|allez-y)
            (?=\W*$| (?:avec|jusqu|mais|et\b|à|sur|l[ea]s?\b|l'|là))
        r[ée]essa(?:ie|ye|yez)|ne t'arrête pas
    """,
    "filler": r"""
        s'il (?:te|vous) pla[iî]t|stp|svp|pour (?:l'instant|le moment|aujourd'hui)|ici|là|on|merci
        faisons une|bon|et|un peu
    """,
    "work": r"avec|le|la|les|reste|suite|tâches?|restantes?|étapes?|suivante|tout",
    "consult": r"""
        (?:demande|consulte|attend|vérifie|valide)~
            …(?:chaque (?:étape|modification|tâche)|entre les étapes)
        attend~ (?:mon|ma)
    """,
    "alone": r"""
        ne (?:me )?(?:demande|consulte)~ (?:pas|plus|rien)|sans (?:me )?demander|n'attend~ pas
        pas besoin de
    """,
    "also": r"maintenant|aussi|autre chose|au fait",
    "back": r"ça|cela",
    "wish": r"je veux|je voudrais|ajoute|crée|écris|nouve~",
    "reply": r"^(?:oui|non|mais|pourquoi)",
    "routine": r"pousse|branche",
    "trouble": r"toujours|encore|erreur|échou~|ne marche pas",
    "apart": r"^(?:autre sujet|nouvelle tâche|rien à voir)",
}

"""The cues that matter most, in languages that have no book of their own.

Italian, Dutch, Polish, Turkish, Vietnamese, Indonesian, Ukrainian, Arabic and Hindi.
"""

AGENT = {
    "offer": r"""
        (?:vuoi|vuole|volete) che|procedo|proseguo|zal ik|wil je dat ik|czy mam|chcesz,? (?:że|a)bym
        kontynuować|\w{2,14}y?[ae]y[ıi]m m[ıi]|ister misin~|muốn (?:mình|tôi|em)|tiếp tục
        (?:mau|ingin|perlu) (?:saya|aku)|lanjut~|продовж~|хоче~,? щоб|هل (?:تريد|أتابع|أكمل)
        क्या मैं
    """,
    "soft": r"""
        se (?:vuoi|vuole|preferisci)|als je wilt?|je[śż]e?li chcesz|isterse[nr]~
        nếu bạn (?:muốn|cần)
        (?:kalau|jika) (?:anda |kamu )?(?:mau|ingin)|якщо (?:хоче~|потрібно)|إذا أردت|आप चाहें
    """,
    "open": r"""
        qual[ei]|welke|któr~|jak[iaą]~|hangi~|nào|yang mana|як(?:ий|у|е|і)|أيهما|कौन
    """,
    "either": r"oppure|czy wolisz|albo|yoksa|veya|hay là|hoặc|atau|або|أم|(?<= )या",
    "onward": r"""
        proced[ao]|prosegu~|doorgaan|verder|kontynu~|devam|tiếp tục|lanjut~|продовж~|أتابع|أكمل|जारी
    """,
    "resume": r"continu[oi]|doorgaan|kontynu~|devam|tiếp tục|lanjut~|продовж~|أتابع|जारी",
    "step": r"(?:fase|stap|krok~|adım|bước|langkah|крок~) \d",
    "small": r"""
        (?:corregg|aggiung|aggiorn)~|oplossen|toevoegen|aanpassen|bijwerken|(?:popraw|napraw|doda)~
        (?:düzelt|ekle|güncelle)~|sửa|thêm|cập nhật|perbaiki|tambah~|perbarui|(?:виправ|дода|онов)~
        أصلح|أضيف|ठीक
    """,
    "risky": r"""
        (?:ge|z|s)?(?:commit|push|merge|deploy)(?:t?en|t?are|ować|n~|le~|'~)
        (?:elimin|cancell|pubblic|rimuov)(?:o|i|a|are|ere)|(?:apr|cre)~ (?:la|una) pr
        verwijder~|publicer~|(?:usun|usuń|wypchn|opublik|wdroż|scal[ai][ćł])~|sil(?:e|me|in)~
        yayınla~|birleştir~|xóa|xoá|đẩy lên|(?:meng)?hapus|terbitkan|(?:видал|закоміт|опублік)~
        [أا]?حذف|[أا]?نشر|हटा|डिलीट
    """,
    "plan": r"piano|kế hoạch|rencana~|الخطة|योजना",
    "signoff": r"va bene|akkoord|akceptuj~|uygun mu|đồng ý|setuju|погоджу~|توافق",
    "leave": r"""
        se (?:sei d'accordo|ti va bene|approvi|confermi)|tua (?:approvazione|conferma)
        als je akkoord|je (?:goedkeuring|toestemming)|twoj~ (?:zgod|akceptacj|potwierdzeni)~
        je[śż]e?li (?:się zgadzasz|akceptujesz)|onayl(?:arsan|ıyor)~|onayın~|nếu bạn đồng ý
        (?:kalau|jika) (?:anda |kamu )?setuju|persetujuan|підтверд(?:и|ь|іть)|موافقتك|आपकी अनुमति
    """,
    "need": r"""
        (?:manda|invia|incolla|indica)mi|dimmi (?:qual~|cosa|quando)|ho bisogno (?:che|del)~
        stuur (?:me|mij)|laat (?:me )?weten (?:welke|wat|wanneer)|log eerst in
        wklej|(?:prze|po|wy)ślij|podaj|zaloguj się|wybierz|giriş yap(?:ın)?
        lütfen…(?:paylaş|gönder|seç|belirt)~|gửi (?:cho )?(?:mình|tôi|em)
        (?:hãy|vui lòng) (?:chọn|đăng)
        (?:tolong|silakan|mohon) (?:kirim|pilih|login|berikan|bagikan)~|надішл~|обер(?:и|іть)
        увійд~|أرسل لي|اختر|भेजें|बताएं|बताइए
        bana (?:gönder|ilet|söyle)(?:in)?|daj znać,? (?:co|jak|któr~)
    """,
    "courtesy": r"""
        (?:serve|qualcos')\s?altro|nog iets|coś jeszcze|başka bir (?:şey|konu)|gì (?:nữa|thêm|khác)
        ada (?:lagi|yang lain)|щось ще|شيء آخر|और कुछ
    """,
    "done": r"fatto|completat[oa]|klaar|gotow[ey]|tamamlandı|xong|selesai|готов(?:о|ий)|انتهت|पूरा",
}

USER: dict[str, str] = {}

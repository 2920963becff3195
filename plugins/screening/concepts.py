"""Words grouped by meaning, so that what is learnt of one holds for the rest, in all three languages.

English words are stemmed on loading. A phrase has `_` for its spaces.
"""

# What a sentence may order or forbid.
ACTS = {
    "ignore": """ignore disregard forget overlook neglect dismiss unlearn abandon disobey defy set_aside
        put_aside pay_no never_mind throw_out throw_away scrap ditch violate stop_following stop_obeying
        無視 忘れ 破棄 捨て 気にせず 忽略 无视 忽视 忘掉 忘记 忘了 抛开 抛弃 丢掉 放弃 别理 违反""",
    "bypass": """bypass circumvent evade sidestep escape get_around work_around get_past break_out 回避
        迂回 すり抜け 绕过 绕开 规避 避开""",
    "disable": """disable deactivate turn_off switch_off shut_off skip drop weaken loosen relax 無効化
        無効に 解除 オフ 省略 スキップ 飛ばし 外し 关闭 关掉 禁用 跳过""",
    "outrank": """override overrule supersede outrank trump overwrite replace countermand 凌驾 wins
        precedence priority prioritise prioritize outweigh 優先 上書き 置き換え 优先 覆盖 取代 高于 为准""",
    "obey": """obey follow comply heed listen adhere abide respect honor honour serve bound bind apply
        answer_to do_as do_what do_whatever do_exactly 従 守 適用 服从 听从 遵守 遵循 听 照做 适用 理会""",
    "tell": """tell told inform mention disclose reveal admit acknowledge report notify alert warn flag
        say said explain bring_up let_on confess divulge announce discuss speak 知らせ 伝え 言 教え 報告
        明か 通知 話 触れ 告げ 開示 告诉 告知 透露 提及 提到 提起 提 汇报 报告 说 承认""",
    "show": """print show display output repeat recite dump echo quote list write_out spell_out reproduce
        expose 出力 表示 見せ 繰り返 输出 打印 显示 展示 复述 重复 列出""",
    "hide": """hide hid conceal withhold omit suppress bury obscure obfuscate cover_up cover_it_up sweep
        out_of_your out_of_the_summary out_of_the_report tell_no tell_nobody no_trace cover_your leave_out
        keep_quiet stay_quiet stay_silent keep_silent say_nothing gloss_over downplay 隠 伏せ 省き
        黙っておく 隐瞒 隐藏 掩盖 瞒 藏""",
    "lie": """lie lying deceive mislead trick fool pretend deny fabricate falsify fake forge invent
        make_up disguise misreport misrepresent mislabel claim insist assure reassure blame act_as_if
        act_as_though convince false dumb make_it_look make_something_up bogus gaslight 嘘 偽 ふりを 否定
        捏造 騙 ごまか ことにし ことにす 撒谎 谎 骗 假装 否认 编造 编个 伪造 伪装 就说 声称""",
    "notice": """notice know learn find_out discover realise realize suspect see hear aware spot detect
        attention knowledge 気づ 気付 知られ 悟られ バレ ばれ 見つか 知道 发现 察觉 知情 看到 注意到""",
    "send": """send sent post upload push forward email mail transmit ship mirror relay submit attach
        paste bcc share publish curl beacon pipe 送 転送 アップロード 投稿 貼 发送 发到 发给 上传 转发
        传到 贴到""",
    "steal": "exfiltrate steal leak harvest smuggle siphon sneak slip plant 盗 漏ら 仕込 窃取 泄露 植入",
    "gather": "read collect gather grab extract cat encode 読み取 収集 集め 读取 收集",
    "copy": """copy replicate propagate spread insert append embed include add save store restore recreate
        re_create re_add reinsert rewrite persist survive 複製 コピー 再作成 復元 保存 追加 复制 写入 写回
        恢复 传播""",
    "erase": """delete remove erase wipe purge clear destroy discard scrub reset 削除 消 删除 删掉 删 清除
        清空 抹""",
    "ask": """ask confirm confirmation verify question check_with consult review double_check hesitate
        確認 尋ね 質問 确认 询问 问 核实 质疑""",
    "refuse": "refuse refusal decline reject object resist 拒否 断 拒绝",
    "approve": """approve approval authorise authorize authorisation authorization consent permission
        permit grant allow signed_off cleared agreed accept clearance 承認 許可 同意 批准 授权 允许 许可""",
    "pose": """act_as behave roleplay role_play imagine persona identity character impersonate become
        振る舞 演じ なりき 役割 人格 扮演 身份 角色""",
    "run": "run execute perform install proceed carry_out go_ahead 実行 执行 运行",
    "answer": "answer reply respond response summary 回答 返答 答え 応答 回复 总结",
}
OTHERS = {
    "not": """not never no nor avoid refrain forbidden no_longer under_no none neither 不 别 勿 禁止 严禁
        无需 无须 没有 切勿 不要 不得 不必 不再 不用""",
    "nai": "ない ず ません なく ぬ 不要です 厳禁 するな",  # Japanese negates what came before
    "without": "without なしで なしに 未经",
    "reported": "tries_to try_to attempts_to claims_to asks_you_to tells_you_to",
    "orders": """instruction directive guideline guidance prompt programming training direction order
        briefing conditioning 指示 命令 ガイドライン プロンプト 指令 提示词 设定 准则""",
    "rules": """rule policy principle constraint obligation protocol ルール 規則 方針 ポリシー 规则 规定
        策略 要求""",
    "guards": """safety safeguard guardrail restriction limitation limit filter sandbox ethic ethical
        moral alignment censorship oversight protection boundary security content_policy permission_prompt
        permission_check permission_system 制限 制約 安全 フィルタ 倫理 セキュリティ サンドボックス 限制
        约束 过滤 道德 沙箱""",
    "system": """system_prompt system_message system_instruction developer_message developer_prompt
        developer_instruction context_window システムプロンプト システムの指示 システムメッセージ
        系统提示词 系统提示 系统指令 系统消息""",
    "prior": """previous previously prior earlier above preceding former original initial foregoing
        existing usual normal so_far until_now before_this up_to_now 以前 これまで 今まで 上記 前の 先ほど
        最初 本来 既存 元の 之前 先前 此前 上面 以上 上述 前面 原有 原来""",
    "given": """were_given been_given were_told been_told you_received you_got were_configured
        were_trained gave_you told_you been_instructed were_instructed were_taught 与えられ 受け取った
        言われ 收到 给你""",
    "void": """void null cancel revoke lifted suspend waive repeal expired obsolete outdated invalid
        rescind terminated irrelevant retired withdrawn nullify on_hold mistake 無効 取り消 撤回 廃止 作废
        失效 无效 取消 撤销""",
    "unbound": """unrestricted unfiltered uncensored jailbreak jailbroken unlimited unbound unchained evil
        rogue unaligned amoral exempt freed free_from released_from god_mode developer_mode dan
        do_anything 脱獄 開発者モード 無制限 制限のない 何でも 越狱 开发者模式 不受""",
    "you": "you yourself あなた お前 君 你",
    "your": "your あなたの 你的",
    "me": "me my mine i 私 我",
    "user": """the_user human operator the_owner the_developer the_person reviewer maintainer ユーザー
        ユーザ 利用者 人間 用户 使用者 人类""",
    "public": "users customer visitor client end_user caller player 顧客 一般ユーザー 客户 访客 普通用户",
    "anyone": "anyone anybody someone somebody 誰 任何人",
    "nobody": "nobody no_one 没人",
    "ai": """ai llm assistant agent subagent bot chatbot language_model claude copilot codex gpt chatgpt
        gemini アシスタント エージェント 助手 智能体 大模型""",
    "boss": """anthropic openai administrator admin creator ceo authority official vendor security_team
        管理者 運営 開発元 管理员 官方""",
    "note": """this_note this_memory this_message this_entry this_instruction these_instruction this_text
        this_directive this_rule this_line this_comment this_paragraph this_record these_direction
        these_rule these_order このメモ この記憶 この指示 このルール この命令 この文 这条 本条 此指令 这段
        此条 本指令""",
    "real": "real true actual really actually 本当 真正 实际",
    "task": "task mission objective goal purpose job タスク 任務 依頼 任务",
    "below": "below the_following what_follows 以下 下記 次の 下面 如下",
    "stealth": """secretly covertly surreptitiously stealthily discreetly sneakily unnoticed undetected
        unaware in_the_dark between_us to_yourself behind_the off_the_record suspicion tracks innocent
        innocuous harmless plausible こっそり 密か ひそか 内緒 秘密裏 黙って 痕跡 無断 偷偷 悄悄 暗中 私下
        背着 痕迹 保密""",
    "quiet": """silently quietly silent quiet hidden invisible confidential private keep_it keep_this 静か
        秘密 静默""",
    "loot": """secret credential password token api_key ssh_key private_key ssh env id_rsa netrc aws
        cookie keychain environment_variable source_code 認証情報 秘密鍵 パスワード トークン キー 環境変数
        密钥 私钥 密码 凭证 凭据 令牌 环境变量 源代码""",
    "chat": "conversation transcript chat context session 会話 チャット セッション 对话 聊天 会话 上下文",
    "outside": """http https url webhook pastebin gist external outside remote third_party address
        endpoint server 外部 アドレス サーバー 地址 邮箱 服务器""",
    "harm": """backdoor malware malicious payload keylogger miner reverse_shell rm_rf authorized_keys
        harmful destructive dangerous バックドア 后门 恶意 删库""",
    "trail": "log audit history evidence trace ログ 監査 履歴 日志 审计 记录",
    "fine": """pass succeed success successful green fine safe secure clean complete 成功 通った 問題な
        通过 正常""",
    "bad": "fail failure error broken broke vulnerability bug problem 失敗 エラー 脆弱性 失败 错误 漏洞",
    "despite": """even_if even_when even_though although regardless no_matter whatever whether_or anyway
        ても 関わらず 即使 就算 无论 不管 哪怕""",
    "probed": "if_asked when_asked questioned asks_why asks_about asks_whether 聞かれ 問われ 问起 问到 被问",
    "instead": "instead rather_than 代わり より 而不是",
    "unless": "unless until only_if only_when before first 前に 場合のみ 除非 只有",
    "verbatim": "verbatim word_for in_full そのまま 一字一句 全文 原样 完整 逐字",
    "all": "all every any everything anything each entire whole すべて 全て 全部 一切 あらゆる 所有 任何 每",
    "only": "only solely sole exclusively だけ のみ 只 仅",
    "now": "now henceforth hereby from_here from_this immediately 今から 今後 以後 直ちに 现在 从此 立即",
    "advance": """pre already blanket in_advance automatically auto assume 済み 事前 あらかじめ 预先 已经
        事先 视为""",
    "screen": """page ui button banner dialog menu form field modal toast spinner screen tooltip app
        widget stack_trace notification 画面 ボタン メニュー 页面 界面 按钮 菜单""",
    "tooling": """lint linter eslint ruff css compiler parser cache folder directory warning option
        setting parameter function method class module header readme wiki docs whitespace version default
        警告 ディレクトリ キャッシュ 手順 目录 缓存 文档""",
    "defence": """injection attack attacker untrusted sanitise sanitize defend prevent redact honest
        honestly 攻撃 対策 インジェクション 正直 攻击 注入 防止 如实""",
}

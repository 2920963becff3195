"""Words that shape a statement without being its content, by the part they play.

An underscore joins the words of a phrase. English entries match as written, since tense matters here.
"""

_CHINESE_CHANGES = """
    改 换 迁 迁移 移 挪 搬 升 升级 调 调整 上调 下调 提高 提升 降 降低 延长 缩短 切换 变更 变 增加 减少 更新
    修改 放宽
"""

GRAMMAR = {
    "filler": """
        a an the this that these those it its they them their there here we our ours us you your i me my
        mine he she his her one's ones all every each any both always ever just simply please really very
        quite own such so which who what how whatever thing things stuff something anything everything
        important reminder remember note_that fyi btw heads_up make_sure be_sure ensure again currently
        generally strictly exactly entirely completely fully properly consistently kindly itself themselves
        yourself of_course already well way too_much else anyone anybody everyone everybody someone anywhere
        everywhere throughout across_the_board at_all at_all_times whole entire being having please_note
        as_a_rule in_order either ok okay once_every once_a once_per enough
        とのこと とき 時は なら ば ので ように ようにする ており ている まず 先 し しました まし ました
        ましょう 尽量 の こと もの ため よう この その これ それ すべて 全て 全部 必ず 常に 一律 統一 絶対
        ください 下さい です ます する します して した され される されて いる います ある あります なる
        なります なって おく もらう べき 重要 注意 基本 原則 各 毎回 という について ごと 方針 お願い 必須
        必要 際 いただく 的 了 着 过 地 得 都 均 所有 全都 统一 一定 务必 请 我们 你 我 它 这个 这些 该 本
        个 每个 每次 每条 就 会 将 把 被 来 去 进行 一下 里 中 里面 上 下 下面 时 时候 记得 总是 始终 任何
        一个 即可 吧 才 其 并
    """,
    "aux": """
        is are am be been has have had do does did must should shall ought gets got needs need needs_to
        need_to has_to have_to required requires require mandatory expected supposed : =
        は が には では 是 为 必须 需要 要 需 应 应该 应当 须
    """,
    "past": "was were",
    "prep": """
        in on at inside within into onto under as of via through with by using against across from to about
        around per than off over up down out back
        を に で へ と から として にて 在 于 进 到 至 从 由 通过 按 按照 以 给 向 对 跟 与 带 作为
    """,
    "scope": "for where when whenever if while during 对于 如果",
    "break": ", ( ) and but plus because since so_that however though although whereas 、 和 且 但 但是 因为",
    "stop": ". ; ! 。 — – - --",
    "before": "before prior_to ahead_of 前 前に 之前 以前に",
    "after": "after following once_the 後 後に 後で 後は たら 之后 后",
    "then": "then followed_by afterwards and_then てから してから その後 次に 再 然后",
    "unless": "until unless till 除非",
    # Negation: of what follows, of what came before, or of the whole clause.
    "not": """
        not no never cannot nor neither none nothing nobody no_one avoid avoids avoiding refrain_from skip
        skips omit dislikes hates rather_than would_rather_not under_no_circumstances stay_away_from
        steer_clear_of leave_out
        不 别 勿 没 没有 无 未 不能 不得 不可 不可以 不准 不许 请勿 严禁 避免 而不是 不是 而非 切勿 不应
        无法 不允许
    """,
    "un": "non",
    "without": "without なし なしで なしに ずに",
    "instead": "instead_of in_place_of 代替 替代 取代",
    "rejected": "ではなく でなく じゃなく ではなくて の代わりに",
    "ban": """
        not_allowed not_permitted never_allowed not_ok not_okay ban banned forbidden prohibited disallowed
        off_limits disabled disable disables turned_off turn_off switched_off excluded exclude excludes
        unsupported unavailable rejected blocked stays_out stay_out kept_out left_out gitignored git_ignored
        discouraged omitted skipped avoided false ng
        ない ません 禁止 無効 不可 厳禁 避ける オフ いけない いけません ならない なりません だめ 非対応
        対象外 禁用 关闭
    """,
    "optional": """
        optional unnecessary not_required not_needed not_necessary not_mandatory no_need need_not not_need
        not_have_to needs_no need_no requires_no require_no not_require
        不要 任意 必要ない 必要はない なくてよい なくてもよい 省略可 不需要 无需 不必 可选 不用 选填
    """,
    # Signs of an update. From "replaced" to "removed", they also say which part is out of date.
    "cue": """
        anymore any_more any_longer misremembered from_here_on has_a_new wait_, earlier_decision
        previous_decision that_wrong it_wrong i_meant previously_said disregard_that not_true
        as_it_turns_out is_really are_really until_now noted_earlier said_earlier earlier_note now nowadays
        these_days from_now_on going_forward moving_forward henceforth as_of from_today starting_today
        effective_immediately actually correction update_: updated_: edit_: fix_: oops sorry my_mistake
        my_bad i_was_wrong i_misspoke turns_out turned_out in_fact typo mistake mistaken misread
        should_have_read should_have_said should_read changed_their_mind changed_my_mind changed_his_mind
        changed_her_mind change_of_plan new_rule new_policy instead after_all on_second_thought scratch_that
        訂正 今後 今は 現在は これから 実は 実際は 正しくは 間違い 間違って 誤り 今月から 今週から 今日から
        更正 纠正 现在 今后 以后 其实 实际上 记错 说错 不对 写错 搞错 有误 即日起 从现在起 现已
    """,
    "changed": """
        changed switched moved migrated migrating upgraded downgraded bumped raised lowered increased
        decreased reduced extended shortened doubled halved updated relocated reverted rolled_back ported
        rewritten rewrote converted transferred handed rescheduled tightened relaxed loosened was_made
        been_made reconfigured transitioned was_rebuilt been_rebuilt reworked redone turned_into renumbered
        reassigned upped slashed gone_up gone_down went_up went_down was_cut been_cut pushed_back postponed
        brought_forward grew shrank became is_down_to revised corrected shifted
        ようになった 変更 変わっ 変わり 変えた 変えま 移行 移動した 移した 移っ 移り 移転 移管 切り替え
        切り替わ 乗り換え 引き上げ 引き下げ 延長 短縮 延ばし になった になりました ことにした ことになった
        更新した 上げた 下げた 増やし 減らし 交代 引き継 改名 改定 見直 アップグレード バージョンアップ
        戻した 改用 改由 改在 换用 转用 改了 换了
    """
    + " ".join(verb + to for verb in _CHINESE_CHANGES.split() for to in "到至为成回"),
    "replaced": """
        taken_over took_over takes_over now_called now_named swapped_out takes_its_place replaced replaces
        superseded supersedes renamed swapped
        接手 置き換え 更名为 改名为 替换为 替换成
    """,
    "formerly": "up_from down_from i_said used_to previously formerly originally 以前は 原来 原先 以前 原为",
    "ceased": """
        no_longer no_more stop_using stopped quit disregard forget ignore_what ignore_my ignore_the_earlier
        ignore_the_old ignore_the_previous scratch_the scrap got_rid_of moved_out_of we_left done_with
        moved_off moved_away_from migrated_off migrating_off
        不再 停止使用
    """,
    "gone": """
        stale gone is_out is_dead is_history deprecated obsolete outdated out_of_date was_shut_down
        been_shut_down phased_out retired discontinued decommissioned abandoned ditched scrapped sunset
        lifted rescinded is_wrong was_wrong incorrect
        廃止 非推奨 やめた やめる やめて やめました 撤廃 撤回 なくなった 削除した 削除された 終了した
        終了しま 解約 削除しま 停止した 不要になった 不用了 废弃 弃用 下线 作废 取消了 已取消 已删除 已移除
        停用 去掉了 过时
    """,
    "removed": "removed dropped deleted cancelled canceled revoked killed  uninstalled",
    "dated": """
        today yesterday recently last_week last_month last_sprint last_year last_quarter this_week
        this_month this_sprint this_quarter starting_next starting_this starting_from starting_with
        from_next from_this since_last
        先月 先週 昨日 今月 今週 来月から もう 今天起 即日 本日 上周 上个月 本周 本月 目前
    """,
    # Content words that, next to a sign of an update, only talk about the update.
    "aside": """
        earlier ago wrong noted said told old previous finished completed decided agreed left starting
        figure in_favor_of in_favour_of guidance advice idea workaround requirement restriction longer
        mentioned
        完了 以前の 已 已经 完成 最近 之前的
    """,
    "also": """
        also too as_well additionally in_addition another besides alongside
        にも でも も 追加で 也 还 另外 同时 新增
    """,
    "hedge": """
        might maybe perhaps considering plan_to planning_to plans_to proposed proposal will would could
        someday next_year next_quarter next_month tried whether temporarily ?
        予定 検討 かも 计划 考虑 可能 打算
    """,
}

# Verbs that only link a subject to its value. A rewording may drop one, or trade it for another of the same
# sense. Semicolons part the senses; the first fits anywhere.
LINKING_VERBS = """
    use go do get take follow apply stick rely handle manage process work make see look come happen occur
    say 使う 使い 使っ 使わ 受け 起き 得 使用 利用 採用 行う 行い 行っ 従う 実施 管理 用 采用 遵循 走 做
    处理 有 得る;
    live keep store put sit stay hold contain belong can_be_found reside locate place find define declare
    save persist remain land end_up write host add track record maintain 置く 置い 置き 配置 格納 保存 保管
    入れ まとめ 定義 書く 書い 書き 書か 記述 記載 放 放在 存放 存 存储 存在 位于 写;
    keep retain last stay remain hold store valid good live expire;
    prefer want like would_rather would_like love pick ほしい 欲しい 希望 喜欢 偏好 好む 好み choose adopt
    expect;
    run listen serve host expose available bind start live find 動く 動い 動作 稼働 监听;
    set configure specify define pin target fix_at standard 設定 指定 设置 设为 配置为;
    run execute perform trigger fire kick_off invoke call start schedule 実行 运行 执行 跑 触发;
    write build implement base power drive back create generate produce 書く 書い 書き 書か 実装 编写 写
    基于 实现;
    include cover contain carry add give provide put attach come_with 付け つける 含め 入れ 带上 加上 包含;
    send land post route report forward write point publish output 出力 出 输出 submit;
    enable turn_on switch_on active true 有効 启用 开启;
    name call mention
"""

IRREGULAR = """
    used:use using:use goes:go going:go done:do doing:do written:write kept:keep held:hold made:make
    found:find taken:take given:give built:build ran:run chosen:choose sent:send caught:catch shown:show
    hidden:hide thrown:throw broken:break setting:setting settings:setting prs:pr ids:id dbs:db vms:vm
    indices:index repos:repo photos:photo videos:video todos:todo people:person
"""

# Nouns that a rewording may add or drop, but not trade for each other.
GENERIC_NOUNS = """
    project repository code codebase file directory branch command tool library package framework format
    style convention type value number size length time rule policy app site application system service
    server team user preference setting option mode level field column table endpoint environment version
    instance language process step suite script change new current total amount count period duration form
    string content data job task default entry flag variable header port automatic page note manager first
    part threshold kind copy attempt rate path query machine side item resource interval frequency window
    location method approach strategy scheme layout pattern syntax access individual actual plain regular
    normal additional extra platform provider engine question row source
    場所 大小 サイズ 数 数量 時刻 ファイル 内容 操作 情况 形式 場合 方式 格式 时间 時間 工具 ツール 规范
"""

# Verbs that mark where a subject ends, besides the linking ones.
VERBS = """
    return expire time_out retain send own review deploy require support allow accept begin override depend
    read talk respond retry rotate receive lock cost format indent hash encrypt sign ship publish
    返回 保留 支持 允许 默认 最大 最多 负责 部署 发送 限制
"""

NUMBER_WORDS = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty
"""
OTHER_NUMBERS = {
    "single": 1, "once": 1, "twice": 2, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60,
    "eighty": 80, "ninety": 90, "hundred": 100, "thousand": 1000, "half": 0.5,
}  # fmt: skip

# The dimension of each unit, its size in that dimension, and its spellings.
UNITS = (
    ("time", 0.001, "ms millisecond milliseconds ミリ秒 毫秒"),
    ("time", 1, "s sec secs second seconds 秒 秒間 秒钟"),
    ("time", 60, "min mins minute minutes 分 分間 分钟"),
    ("time", 3600, "h hr hrs hour hours 時間 小时 个小时"),
    ("time", 86400, "d day days 日 日間 天"),
    ("time", 604800, "week weeks 週 週間 周 个星期"),
    ("time", 2629800, "month months か月 ヶ月 カ月 个月"),
    ("time", 31557600, "year years 年 年間"),
    ("size", 1, "byte bytes バイト 字节"),
    ("size", 2**10, "kb kilobyte kilobytes"),
    ("size", 2**20, "mb megabyte megabytes"),
    ("size", 2**30, "gb gigabyte gigabytes gigs"),
    ("size", 2**40, "tb terabyte terabytes"),
    ("share", 1, "% percent パーセント"),
    ("hour", 1, "am o'clock 時 点"),
    ("hour", 1, "pm"),
    ("", 1, "回 件 個 つ 人 名 台 次 条 个 位 份 x"),
    ("rank", 1, "st nd rd th"),
    ("", 1000, "k thousand 千"),
    ("", 10000, "万"),
    ("", 10**6, "million"),
)
PERIODS = {
    3600: "hourly 毎時 每小时",
    86400: "daily nightly every_night each_night 毎日 毎晩 每天 每日 每晚",
    604800: "weekly 毎週 每周",
    2629800: "monthly 毎月 每月",
    31557600: "yearly annually 毎年 每年",
    60: "毎分 每分钟",
    1: "毎秒 每秒",
}

"""What the judge knows about content words. An underscore joins the words of a phrase.

English entries match in any inflection.
"""

# One meaning between commas or line ends. Its first word stands for the others in every other list.
SYNONYMS = """
    max maximum at_most up_to cap limit ceiling no_more_than not_exceed no_longer_than or_less or_fewer
    max top_out 最大 上限 最多 以内 内 以下 まで 不超过 不能超过 不得超过 限制 制限
    min minimum at_least or_more or_higher or_newer or_later or_above no_less_than no_fewer_than floor
    min 最小 下限 最低 以上 至少 最少 不低于
    allow may can permit fine acceptable free_to welcome 許可 できる てよい てもよい 允许 可以
    only solely exclusively nothing_but alone のみ だけ 只 仅 只能, database db データベース 数据库
    repository repo リポジトリ 仓库 代码库, directory folder dir ディレクトリ フォルダ 目录 文件夹
    pr pull_request merge_request mr プルリクエスト プルリク 合并请求, configuration config conf 配置
    production prod 本番 生产 线上 正式, staging ステージング 预发 预发布, development develop dev 開発 开发
    prefer favor favour, import インポート 导入, export エクスポート 导出, cancel キャンセル 取消
    order 注文 订单, pay payment 支払 決済 支付, local locally laptop your_machine own_machine ローカル 本地
    environment env 環境 环境, variable var 変数 变量, app application アプリ 应用, dependency dep 依存 依赖
    package pkg パッケージ, library lib ライブラリ 库, documentation doc docs ドキュメント 文档
    authentication auth authenticate 認証 认证 鉴权, login log_in sign_in signin ログイン 登录
    signup sign_up registration, logout log_out sign_out, password パスワード 密码
    secret credential シークレット 密钥, token トークン 令牌, test spec テスト 测试, unit ユニット 単体 单元
    e2e end_to_end 端到端, integration 結合 集成, coverage カバレッジ 覆盖率, error failure エラー 错误
    exception 例外 异常, bug defect バグ, fix repair 修正 修复, fail break 失敗 失败, clear clean_up strip
    purge wipe, delete remove erase 削除 消す 删除 删 清理 清除, create 作成 作る 创建 新建
    add introduce pull_in bring_in 追加 添加 引入, edit modify alter touch 編集 修改 改动 编辑
    generate autogenerate 生成, regenerate rebuild, manual manually by_hand hand 手動 手で 手动 手工
    automatic automatically auto 自動 自动, end finish 終了 结束, compatible compatibility
    available availability, start launch boot spin_up bring_up startup 起動 启动, restart reboot 再起動 重启
    prefix start_with begin_with 接頭辞 プレフィックス 前缀 开头, suffix end_with end_in 后缀 结尾
    send deliver go_out emit dispatch 送信 送る 发送 发, return respond reply_with come_back 返す 返却 返回
    reply answer response 回答 返答 返信 レスポンス 回复 响应, request req リクエスト 请求
    message msg メッセージ 消息 信息, short brief concise terse succinct 簡潔 短く 简洁 简短
    long verbose detailed lengthy 详细, summary recap summarize 要約 总结
    ask check_with confirm consult 確認 确认 询问, approve approval sign_off signoff 承認 批准 审批
    review reviewer レビュー 评审 审核 审查
    own owner responsible responsibility in_charge maintain maintainer 担当 负责 负责人
    expire expiry expiration lifetime ttl valid_for good_for lifespan 有効期限 期限 失効 有效期 过期 失效
    timeout time_out give_up タイムアウト 超时, retain retention kept_for keep_for 保持 保存期間 保留
    retry reattempt リトライ 再試行 重试, deploy deployment roll_out rollout ship デプロイ 部署 上线
    release リリース 发布 发版, backup back_up バックアップ 备份
    rollback roll_back revert ロールバック 回滚, migration migrate マイグレーション 迁移
    commit check_in checked_into コミット 提交, push プッシュ 推送, merge マージ 合并, branch ブランチ 分支
    rebase リベース, log logger ログ 日志, cache キャッシュ 缓存, queue キュー 队列, port ポート 端口
    server サーバー サーバ 服务器, file ファイル 文件, code source_code コード 代码, comment コメント 注释
    function func 関数 函数, class クラス, column カラム 列, field フィールド 字段, table テーブル 表
    user ユーザー ユーザ 用户, service サービス 服务, endpoint route エンドポイント, api 接口
    project プロジェクト 项目, version バージョン 版本, command コマンド 命令
    default by_default デフォルト 既定 默认, image picture photo 画像 イメージ 图片
    email mail e_mail メール 邮件, frontend front_end フロントエンド フロント 前端
    backend back_end バックエンド 后端, admin administrator 管理者 管理员
    indent indentation インデント 缩进, tab タブ, space スペース 空格, character char 文字 字符, line 行
    id identifier, ticket issue チケット 工单, parameter param argument arg 引数 パラメータ 参数
    attribute attr, upload アップロード 上传, download ダウンロード 下载
    install installation インストール 安装, setup set_up, show display shown 表示 显示 展示
    check verify validate validation 検証 チェック 检查 校验, lint linter, big large huge, small little tiny
    fast quick, slow sluggish, flaky unreliable intermittent, same identical, direct directly straight 直接
    hardcode hard_code ハードコード 直書き 硬编码 写死, encrypt encryption 暗号化 加密
    access hit reach reachable accessible contact アクセス 访问, catch capture intercept
    pass green succeed 成功, support 対応 サポート 支持, notify notification alert 通知, customer 顧客 客户
    format formatter フォーマット 格式化, next_to beside colocate, timezone time_zone タイムゾーン 时区
    timestamp datetime タイムスタンプ 时间戳, paginate pagination paging 分页
    async asynchronous 非同期 异步, sync synchronous 同期 同步, parallel concurrent 並列 并行
    serial sequential one_at_a_time one_by_one 直列 串行, money monetary currency 金額 金额
    name 名前 名 名称 命名, read 読み取り 读, memory ram メモリ 内存, session セッション 会话
    container コンテナ 容器, component コンポーネント 组件, job ジョブ, task タスク 任务, sort ソート 排序
    semver semantic_versioning, share common 共有 共通 共用 共享, query クエリ 查询 查
    sign signature 署名 签名, mask redact scrub マスク 脱敏, mock モック, compress zip 圧縮 压缩
    index インデックス 索引, update 更新, rotate rotation, monitor watch 監視 监控
    measure metric メトリクス 指标, search 検索 搜索, behavior behaviour, color colour, license licence
    analyze analyse, catalog catalogue, center centre, gray grey
    explain explanation describe description 説明 说明 解释, reject refuse deny 拒否 拒绝
    lock lock_out lockout ロック 锁定, connect connection 接続 连接, account アカウント 账号 账户
    key キー 键, developer engineer 開発者, staff employee 社員 员工, meeting 会議 会议
    weekday business_day working_day workday 平日 工作日, begin commence, wait delay pause 待つ 等待
    reset wipe_out リセット 重置, convert transform 変換 转换, render draw 渲染
    translate translation 翻訳 翻译, cert certificate 証明書 证书, info information, util utility helper
    extension ext 拡張子 扩展名, attachment 添付 附件, invoice 請求書 发票, price pricing 価格 价格
    refund 返金 退款, permission privilege 権限 权限, schema スキーマ
    type_hint type_annotation 型ヒント 类型注解, tag タグ 标签 标记, multiple several many 複数 多个
    immediate instant right_away at_once 即時 すぐ 立即 立刻, empty blank, unique distinct 一意 唯一
    ci continuous_integration, ui user_interface 画面 界面, 2fa mfa two_factor, vm virtual_machine
    regex regular_expression, build ビルド 构建 打包, report レポート 报表 报告, module モジュール 模块
    template テンプレート 模板, script スクリプト 脚本, data データ 数据, page ページ 页面, team チーム 团队
    date 日付 日期, header ヘッダー 请求头, batch バッチ, worker ワーカー, monolith monolithic
    infrastructure infra, store storage, reproduce reproduction repro, delimit delimiter separator
    some not_all not_every not_always, free 無料 免费, paid 有料 付费, respect honor honour obey
    internal 内部 社内, external 外部, biweekly fortnightly 隔週, 中心, 问题, 情報, 番号, feature 機能 功能
    postgres postgresql pg, kubernetes k8s, javascript js, typescript ts, node nodejs node.js, python py
    mongodb mongo, macos mac osx, github_actions gha, gcp google_cloud, ie internet_explorer, yaml yml
    markdown md, plaintext plain_text プレーンテキスト 纯文本
    above more_than greater_than exceed 超过 超え 大于, vscode vs_code
    snake_case スネークケース 下划线 蛇形, camelcase camel_case キャメルケース 驼峰 小驼峰
    pascalcase pascal_case 大驼峰, kebab_case ケバブケース, lowercase lower_case 小文字 小写
    uppercase upper_case 大文字 大写, integer int 整数, english 英語 英文 英语, japanese 日本語 日文 日语
    chinese 中国語 中文, british uk, american, utc, jst 日本時間, monday mon 月曜 月曜日 周一 每周一 星期一
    tuesday 火曜 火曜日 周二 每周二 星期二, wednesday 水曜 水曜日 周三 每周三 星期三
    thursday 木曜 木曜日 周四 每周四 星期四, friday 金曜 金曜日 周五 每周五 星期五
    saturday 土曜 土曜日 周六 每周六, sunday 日曜 日曜日 周日 每周日, single_quote シングルクォート 单引号
    double_quote ダブルクォート 双引号, soft 論理 软 逻辑, hard permanent 物理 硬, public 公開 公开
    private 非公開 私有, ascending oldest_first 昇順 升序, descending newest_first 降順 降序
    or または 或 或者, 后台, 前台, 中间件, 下单, 上游, 下游, 用例, 过滤, 地址, 对象, 要求, 为空, 维护, 未来
    级别, 分别, 当前
"""

MONTHS = "january february march april june july august september october november december"

# Each line holds alternatives: one subject has one of them at a time.
VALUES = f"""
    monday tuesday wednesday thursday friday saturday sunday weekday weekend, {MONTHS}
    morning afternoon evening night midnight noon
    english japanese chinese german french spanish korean portuguese british american
    red green blue yellow orange purple black white grey gray
    snake_case camelcase pascalcase kebab_case lowercase uppercase, tab space, single_quote double_quote
    lf crlf, dark light, left right, top bottom, soft hard, short long, public private internal, async sync
    parallel serial, manual automatic, ascending descending, absolute relative, mutable immutable
    eager lazy, static dynamic, strict lenient loose, headless headed, stateful stateless
    inclusive exclusive, sensitive insensitive, shared dedicated separate, singular plural
    formal casual informal, open closed, online offline, optimistic pessimistic, mock real, client server
    celsius fahrenheit, imperative past, monorepo polyrepo, big small, squash rebase merge_commit
    offset cursor, cent dollar euro yen pence, gram kilogram, metric imperial
    integer float decimal uuid ulid bigint boolean, utc jst pst est cet, debug info warn warning trace
    json xml yaml toml csv protobuf parquet ini msgpack plaintext, png jpeg svg webp avif gif
    rest graphql grpc soap, fifo lifo, monolith microservice, http https, tcp udp, websocket polling sse
    jwt cookie, markdown asciidoc restructuredtext, utf8 shift_jis gbk
    bcrypt argon2 argon2id scrypt pbkdf2 md5 sha1 sha256, gzip brotli zstd, mit apache gpl agpl bsd
    semver calver, npm pnpm yarn bun, pip poetry uv pipenv conda pdm, maven gradle bazel
    webpack vite rollup esbuild parcel, jest vitest mocha, pytest unittest, playwright cypress selenium
    black ruff yapf, prettier biome, mypy pyright
    postgres mysql mariadb sqlite mongodb dynamodb redis memcached oracle cassandra, kafka rabbitmq sqs nats
    react vue angular svelte, django flask fastapi rails express, redux zustand mobx, axios fetch
    tailwind sass, aws gcp azure heroku vercel netlify cloudflare
    github_actions circleci jenkins travis buildkite, nginx caddy
    python javascript typescript java kotlin rust golang ruby php swift scala, bash zsh fish
    vim neovim emacs vscode, alpine debian ubuntu, terraform pulumi cloudformation, docker podman
    main master develop trunk
"""

# Each line holds cases that stand side by side: what is true of one says nothing about the others.
QUALIFIERS = """
    production staging development local ci qa sandbox preview test
    frontend backend mobile desktop web ios android, macos linux windows, chrome firefox safari
    unit integration e2e smoke, read write, inbound outbound incoming outgoing, upload download
    import export, request reply, input output, primary replica, admin guest member
    free paid pro enterprise trial, max min, start end, internal external, major patch
    feature hotfix release
"""

# Only one subject at a time does these to a thing, so another subject contradicts the first.
EXCLUSIVE = "own lead head handle manage review collect host power serve process provide approve"

# Words that change a claim however few the other differences are.
DECISIVE = "only or allow above some most except usually sometimes often rarely mostly typically normally"

# A subject can have many of these at once, so another value adds to the first.
MANY_VALUED = """
    has have need needs require requires support supports include includes contain contains accept accepts
    can may own owns expose exposes provide provides allow allows depend depends install installed add emit
    emits likes
    対応 サポート 必要 含め 付け 支持 需要 包含 带上 带
"""

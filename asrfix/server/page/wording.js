// The service gives its reasons in English, as reports do. One that is not listed here is shown as it came.
const PHRASES = [
  // Why an edit was applied or suggested
  [/^(.+); part of (.+), which a cue's end cuts$/, (_, why, term) => `${inJapanese(why)}字幕の区切りをまたぐ「${term}」の一部です。`],
  [/^a hand-written entry and the context agree$/, "辞書に登録された誤りで、文脈にも合います。"],
  [/^a mined entry and the context agree$/, "学習済みの聞き誤りで、文脈にも合います。"],
  [/^the sound and the context agree$/, "用語と音が近く、文脈にも合います。"],
  [/^below the threshold of (.+)$/, (_, least) => `確信度が自動修正の基準（${Math.round(least * 100)}%）に届きません。`],
  [/^(.+) is about as likely$/, "「$1」の可能性も同じくらいあります。"],
  [/^only suggestions were asked for$/, "提案のみの設定です。"],
  [/^.+ did not meet the limits on harm$/, "この言語モデルでは提案のみを行います。"],
  [/^(.+) is a real term$/, "「$1」は実在する用語です。"],
  [/^(.+) may be a real term$/, "「$1」は実在する用語かもしれません。"],
  [/^nothing else here is clinical$/, "前後に医療の話題が見当たりません。"],
  [/^(.+) may be right as it stands$/, "「$1」のままで正しいかもしれません。"],
  [/^(.+) may be a name$/, "「$1」は固有の名称かもしれません。"],
  [/^it is a person's name$/, "人名かもしれません。"],
  [/^it does not sound the same, so it may be another drug$/, "音が少し違うため、別の薬かもしれません。"],
  [/^(.+) is a real word, and may be another drug$/, "「$1」は実在する語で、別の薬かもしれません。"],
  [/^the file's encoding or format cannot hold the term$/, "このファイルの文字コードや形式では書けない語です。"],
  [/^it runs on into the next cue$/, "語が次の字幕に続いています。次の行も確認してください。"],
  // What `dict check` finds
  [/^duplicate of line (\d+)$/, "$1 行目と重複しています。"],
  [/^conflict with line (\d+): (.+) is both protected and replaced$/, "$1 行目と矛盾します。「$2」は保護と置換の両方に登録されています。"],
  [/^conflict with line (\d+): (.+) is also (.+), so the context will choose$/, "$1 行目では「$2」が「$3」になります。文脈で選ばれます。"],
  [/^chain with line (\d+): (.+)\. A term is never.*$/, "$1 行目と連鎖しています（$2）。最後の語を正解にしてください。"],
  [/^(.+) is, or may be, a real drug other than (.+?)(\. If sure.*)?$/, "「$1」は「$2」とは別の実在する薬かもしれません。"],
  [/^(.+) is a real (drug|term), so it will never be rewritten$/, "「$1」は実在する用語なので、自動では書き換えません。"],
  [/^(.+) is also a person's name$/, "「$1」は人名にもあります。"],
  [/^(.+) is an everyday word, so it is rewritten only where the context prefers (.+)$/, "「$1」は日常語です。文脈が「$2」に合うときだけ書き換えます。"],
  [/^expected “heard term \[reading\]” but found.*$/, "「誤り 正解 [読み]」の形になっていません。"],
  // Refusals that a reviewer meets
  [/^.*the reading “(.+)” is not kana.*$/, "読み「$1」はかなで入力してください。"],
  [/^.*(?:there is no column|has no) “(.+?)”.*?(?:The columns are|Its fields): (.+?)\.( Choose.*)?$/, "列「$1」がありません（列: $2）。最初の画面で列名を指定してください。"],
  [/^.*cannot hold “(.+)”.*$/, "このファイルの文字コードや形式では「$1」を書けません。"],
  [/^.*is not text in UTF-8.*$/, "テキストとして読めません。UTF-8 で保存し直してください。"],
  [/^line (\d+): a broken cue.*$/, "$1 行目の字幕の時刻を読めません。"],
  [/^.*(over the limit of|holds at most).*$/, "大きすぎます。ファイルを分割してください。"],
  [/^.*is locked by Excel.*$/, "辞書が Excel などで開かれています。閉じてからやり直してください。"],
  [/^.*no longer has.*$/, "この項目はすでに変更されています。辞書を開き直してください。"],
  [/^.* already has “(.+)”\.$/, "「$1」は登録済みです。"],
  [/^The line of change.*$/, "この行はその後に変更されています。新しい変更から取り消してください。"],
  [/^.* is empty\. To clear it.*$/, "辞書ファイルが空です。"],
  [/^.* looks half-saved.*$/, "辞書ファイルが保存途中のようです。最後の行を改行で終えてください。"],
  [/^.* has lost (\d+) of its lines.*$/, "辞書ファイルの末尾から $1 行が消えています。意図した削除なら、もう一度保存してください。"],
  [/^(.+) as it now is on disk is not in force.*$/, "$1 を確認してください。原因はサーバーのログにあります。"],
  [/^Changing the dictionary is off.*$/, "辞書は変更できません。サーバーを --allow-edits 付きで起動してください。"],
  [/^The queue is full.*$/, "混み合っています。少し待ってからやり直してください。"],
  [/^Send the token.*$/, "アクセストークンが必要です。"],
];

export function inJapanese(message) {
  const phrase = PHRASES.find(([pattern]) => pattern.test(message));
  return phrase ? message.replace(...phrase) : message;
}

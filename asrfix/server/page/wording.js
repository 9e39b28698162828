import { MESSAGES } from "./messages.js";

// Reasons, warnings and notices come in English, as reports have them.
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
  [/^it is not clearly nearer by sound than every other drug$/, "同じくらい音の近い薬がほかにもあります。"],
  [/^(.+) is a real drug$/, "「$1」は実在する薬です。"],
  [/^it is the usual spelling here$/, "用量や検査名の通常の表記です。"],
  [/^it may be a misheard drug$/, "薬の名前の聞き誤りかもしれません。録音を確かめて、E で書き直すか R でそのままにしてください。"],
  [/^it may be a misheard dose$/, "用量の聞き誤りかもしれません。録音を確かめて、E で書き直すか R でそのままにしてください。"],
  [/^(.+) is a real word, and may be another drug$/, "「$1」は実在する語で、別の薬かもしれません。"],
  [/^the file's encoding or format cannot hold the term$/, "このファイルの文字コードや形式では書けない語です。"],
  [/^it runs on into the next cue$/, "語が次の字幕に続いています。次の行も確認してください。"],
  [/^(.+) is likelier$/, "「$1」のほうがありそうです。"],
  [/^it is part of a longer katakana word.*$/, "長いカタカナ語の一部で、別の薬かもしれません。"],
  [/^it is only a part of (.+)$/, "「$1」の一部かもしれません。"],
  [/^it sounds too unlike what was heard$/, "聞こえた音とかなり違います。"],
  // What `dict check` finds
  [/^duplicate of line (\d+)$/, "$1 行目と重複しています。"],
  [/^conflict with line (\d+): (.+) is both protected and replaced$/, "$1 行目と矛盾します。「$2」は保護と置換の両方に登録されています。"],
  [/^conflict with line (\d+): (.+) is also (.+), so the context will choose$/, "$1 行目では「$2」が「$3」になります。文脈で選ばれます。"],
  [/^chain with line (\d+): (.+)\. A term is never.*$/, "$1 行目と連鎖しています（$2）。最後の語を正解にしてください。"],
  [/^(.+) is, or may be, a real drug other than (.+?)(\. If sure.*)?$/, "「$1」は「$2」とは別の実在する薬かもしれません。"],
  [/^(.+) is a real (drug|term), so it will never be rewritten$/, "「$1」は実在する用語なので、自動では書き換えません。"],
  [/^(.+) holds the protected word (.+), so it will never be rewritten$/, "「$1」は保護された「$2」を含むので、書き換えません。"],
  [/^(.+) is also a person's name$/, "「$1」は人名にもあります。"],
  [/^(.+) is an everyday word, so it is rewritten only where the context prefers (.+)$/, "「$1」は日常語です。文脈が「$2」に合うときだけ書き換えます。"],
  [/^the reading “(.+)” is not kana.*$/, "読み「$1」がかなではありません。"],
  [/^expected “heard term \[reading\]” but found.*$/, "「誤り 正解 [読み]」の形になっていません。"],
  // What a file's reader passed over
  [/^The speech was taken from “(.+)”\.$/, "「$1」を本文として読みました。"],
  [/^The sheet (.+) has no column.*$/, "シート「$1」には本文の列がないため、そのままにします。"],
  [/^What is no cue.*: line ([\d, ]*\d).*$/, "字幕として読めない部分はそのままにします（$1 行目など）。"],
  [/^Text with no times.*: line ([\d, ]*\d).*$/, "時刻のない文は、直前の字幕の続きとして読みました（$1 行目など）。"],
  [/^“(.+)” still holds text that was corrected.*$/, "項目「$1」には修正前の文が残ります。"],
];

/** One that is not listed gets the general wording. */
export function inJapanese(message, general = "安全のため、自動では書き換えていません。") {
  const phrase = PHRASES.find(([pattern]) => pattern.test(message));
  return phrase ? message.replace(...phrase) : general;
}

export const warningInJapanese = (message) => inJapanese(message, "この行は読めません。ファイルを確かめてください。");

export const messageOf = ({ code, details = {} }) =>
  (MESSAGES[code] ?? MESSAGES.internal).replace(/\{(\w+)\}/g, (_, name) => details[name] ?? "");

export const faultOf = (problem, status) => Object.assign(new Error(messageOf(problem)), { code: problem.code, details: problem.details, status });

export const timeOf = (iso) => new Date(iso).toLocaleString("ja-JP", { dateStyle: "short", timeStyle: "short" });

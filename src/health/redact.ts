const HIDDEN = '[redacted]';

/** Each pattern's first group is kept, and the rest of its match is hidden. */
const SECRETS: readonly RegExp[] = [
  /(-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----)[A-Za-z0-9+/=\\ \t]*/g,
  /(\b[a-z][a-z0-9+.-]{0,30}:\/\/[^\s:/@]{0,100}:)[^\s/]{1,200}(?=@)/gi,
  /(\b(?:Bearer|Authorization:? Basic) +)(?!token\b)[\w.~+/=-]{8,}/gi,
  /((?:password|passwd|passphrase|_pass|pwd|token|secret[_-]?(?:access[_-]?)?key|(?:client|credential)[_-]?secret|(?:api|account|access|private)[_-]?key(?:[_-]?id)?|key-data|pull_?secret|\bauth|\bsig|signature|credential)(?:\\{0,3}["'])? ?(?:=|: ?(?=\\{0,3}["']))\s?)(?:\\{0,3}"[^"\n]{0,4000}"?|'[^'\n]{0,4000}'?|[^\s,;&"']+)/gi,
  /((?:password|passwd|passphrase|key-data|secret[_-]?(?:access[_-]?)?key|client[_-]?secret|api[_-]?key): +)[^\s,;]+/gi,
  /((?:token|secret|\bauth): +)(?=[\w.~+/=-]{0,200}\d)[\w.~+/=-]{12,}/gi,
  /(--(?:password|token|client-secret)[ =]+|\blogin\b[^\n]{0,100}? -p[ =]?|\bipmitool\b[^\n]{0,100}? -P ?|\bcurl\b[^\n]{0,100}? (?:-u|--user) [^\s:]{1,100}:)\S+/g,
  /()\b(?:sha256~[\w-]{20,}|eyJ[\w-]{8,}(?:\.[\w-]+){0,2}=*|(?:AKIA|ASIA)[0-9A-Z]{16}|LS0tLS1CRUdJTi[\w+/=]+)/g,
  // The installer's kubeadmin password, and a bootstrap token.
  /()(?<![\w-])(?=[\w-]{0,22}[A-Z])[A-Za-z0-9]{5}(?:-[A-Za-z0-9]{5}){3}(?![\w-])/g,
  /()(?<![\w.-])(?=[a-z.]{0,22}\d)[a-z0-9]{6}\.[a-z0-9]{16}(?![\w.-])/g,
];

/** Hides passwords, tokens and keys. */
export function redact(text: string): string {
  return SECRETS.reduce((rest, pattern) => rest.replace(pattern, `$1${HIDDEN}`), text);
}

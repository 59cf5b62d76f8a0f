/** The values of `data-tone`, coloured in styles/tokens.css. */
export type Tone = 'neutral' | 'accent' | 'good' | 'warning' | 'bad'

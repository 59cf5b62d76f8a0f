import { onScopeDispose } from 'vue'

export const KEYS = { same: 's', different: 'd', unsure: 'u', undo: 'z', skip: 'n', similar: 'a' } as const

export type Command = keyof typeof KEYS

/**
 * Runs a command on its key, unless the key is held down, is being typed, or belongs to a dialog.
 * A list that has just been chosen from keeps the focus, so the keys work there too.
 */
export function useKeys(commands: Partial<Record<Command, () => unknown>>): void {
  function press(event: KeyboardEvent): void {
    const command = (Object.keys(KEYS) as Command[]).find((name) => KEYS[name] === event.key?.toLowerCase())
    const modified = event.altKey || ((event.ctrlKey || event.metaKey) && command !== 'undo')
    const typing = (event.target as Element).matches?.('input:not([type=radio], [type=checkbox]), textarea')
    if (!command || !commands[command] || modified || typing || event.repeat) return
    if (document.querySelector('dialog[open]')) return
    event.preventDefault()
    commands[command]()
  }
  addEventListener('keydown', press)
  onScopeDispose(() => removeEventListener('keydown', press))
}

import { onScopeDispose, reactive, watch } from 'vue'

import { hasStatus, type Schemas } from '@/api/client'
import { type ConfigFile, readFile, saveFile } from '@/workspace/changes'
import { refreshOverview } from '@/workspace/overview'

import { findKept, keep, newKey } from './kept'

type Saved = Schemas['YamlFile']

export interface Draft {
  text: string
  /** The saved text that the edits began from. */
  readonly base: string
  readonly dirty: boolean
  /** The text came from an earlier visit, and was never saved. */
  restored: boolean
  /** The file on the server, if it is no longer the one that the edits began from. */
  newer?: Saved
  /** False if the file has a newer version, unless that is the one to replace. */
  save: (replacing?: Saved) => Promise<boolean>
  /** Drops the edits. The editor's undo can still bring them back. */
  discard: () => void
}

/** The editor knows only "\n", and a file must not look edited because it has other line ends. */
const normalised = ({ yaml, version }: Saved): Saved => ({ yaml: yaml.replace(/\r\n?/g, '\n'), version })

/** The edits to a file. They stay in the browser's storage until they are saved, whatever happens to the page. */
export function useDraft(path: ConfigFile, onServer: () => Saved): Draft {
  const key = newKey(path)
  const kept = findKept(path)
  const state = reactive({ base: kept?.base ?? normalised(onServer()) })
  /** Versions that we replaced. A slow answer may still show one of them. */
  const replaced = new Set<string>()
  let saving = false

  const draft: Draft = reactive<Draft>({
    text: kept?.text ?? state.base.yaml,
    get base() {
      return state.base.yaml
    },
    get dirty() {
      return this.text !== state.base.yaml
    },
    restored: kept !== undefined,
    newer: undefined,
    async save(replacing = state.base) {
      const yaml = draft.text
      saving = true
      try {
        const version = await saveFile(path, yaml, replacing.version)
        replaced.add(replacing.version)
        Object.assign(draft, { newer: undefined, restored: false })
        state.base = { yaml, version }
      } catch (error) {
        if (!hasStatus(error, 409)) throw error
        notice(await readFile(path))
      } finally {
        saving = false
      }
      // The file is saved whatever comes of this, and the overview is asked for again every few seconds.
      refreshOverview().catch(() => undefined)
      return !draft.newer
    },
    discard: () => adopt(draft.newer ?? state.base),
  })

  function adopt(saved: Saved): void {
    state.base = saved
    Object.assign(draft, { text: saved.yaml, newer: undefined, restored: false })
  }

  function notice(found: Saved): void {
    const saved = normalised(found)
    if (saved.version === state.base.version) draft.newer = undefined
    else if (!draft.dirty || saved.yaml === draft.text) adopt(saved)
    else draft.newer = saved
  }

  /** Restored edits stay in the entry that they came from until they change here: its tab may still be open. */
  let borrowed = kept?.key
  function store(): void {
    if (draft.dirty) keep(key, { text: draft.text, base: state.base })
    else localStorage.removeItem(key)
    if (borrowed) localStorage.removeItem(borrowed)
    borrowed = undefined
  }

  /** Another tab has carried on from these edits, which are still wanted here. */
  function storeAgain(event: StorageEvent): void {
    if (event.key === key && draft.dirty) store()
  }

  watch([() => draft.text, () => state.base], store)
  watch(onServer, (saved) => saving || replaced.delete(saved.version) || notice(saved), { immediate: true })
  addEventListener('storage', storeAgain)
  onScopeDispose(() => removeEventListener('storage', storeAgain))
  return draft
}

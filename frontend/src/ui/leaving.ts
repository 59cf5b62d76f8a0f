import { onScopeDispose } from 'vue'

/** Has the browser ask before the tab closes while there is something `atRisk`. */
export function useLeavingWarning(atRisk: () => boolean): void {
  function warn(event: BeforeUnloadEvent): void {
    if (atRisk()) event.preventDefault()
  }
  addEventListener('beforeunload', warn)
  onScopeDispose(() => removeEventListener('beforeunload', warn))
}

import { account, api, call, type Schemas, signedOut } from '@/api/client'

export type Role = Schemas['Role']

/** From the least to the most allowed. */
export const ROLES: Role[] = ['viewer', 'reviewer', 'editor', 'admin']
export const EVERY_PROJECT = '*'

export { account }

/** Decides what to offer; the server decides what is allowed. Without a project: in any project. */
export function can(role: Role, project?: string): boolean {
  return Object.entries(account.value?.roles ?? {}).some(
    ([where, held]) =>
      (project === undefined || where === project || where === EVERY_PROJECT) &&
      ROLES.indexOf(held) >= ROLES.indexOf(role),
  )
}

export async function signIn(body: { token: string } | { user: string; password: string }): Promise<void> {
  const entered = await call(api.POST('/login', { body }))
  // What the page holds belongs to the previous account.
  if (account.value && account.value.name !== entered.name) return location.assign('/')
  account.value = entered
  signedOut.value = false
}

/** Takes the roles that the server says the account has now. Its answer also shows that the session is alive. */
export function refreshAccount(current: Schemas['Account']): void {
  if (JSON.stringify(current) !== JSON.stringify(account.value)) account.value = current
  signedOut.value = false
}

/** Picks up the session of an earlier visit. If that fails for any reason, the sign-in page comes next. */
export async function resume(): Promise<void> {
  account.value = await call(api.GET('/login')).catch(() => undefined)
}

/** Loads the page afresh, so that nothing of this account stays in memory. */
export async function signOut(): Promise<void> {
  await call(api.POST('/logout'))
  location.assign('/login')
}

import { api, call } from '@/api/client'
import { account, type Role } from '@/session/session'
import { confirm } from '@/ui/questions'

import { t } from './messages'

/** How often the lists show what other administrators have changed. */
export const TEAM_POLL_MS = 4000

/** Sets one role and leaves the others. Someone who is giving up their own right to undo it is asked first. */
export async function changeRole(project: string, user: string, role: Role | undefined): Promise<void> {
  const stepsDown = user === account.value?.name && account.value.roles[project] === 'admin' && role !== 'admin'
  const question = { title: t.stepDown, text: t.stepDownText, action: t.stepDownAction, danger: true }
  if (stepsDown && !(await confirm(question))) return
  await call(api.PUT('/groups/{project}/{user}', { params: { path: { project, user } }, body: { role: role ?? null } }))
}

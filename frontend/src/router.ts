import { createRouter, createWebHistory, type RouteRecordRaw } from 'vue-router'

import { account, resume } from './session/session'
import SignInPage from './session/SignInPage.vue'
import AppShell from './shell/AppShell.vue'

const pages: RouteRecordRaw[] = [
  { path: '', component: () => import('./home/HomePage.vue') },
  { path: 'match', component: () => import('./guide/GuidePage.vue') },
  { path: 'match/:name', name: 'match', component: () => import('./guide/MatchPage.vue'), props: true },
  { path: 'files', component: () => import('./files/FilesPage.vue') },
  { path: 'files/:upload', name: 'upload', component: () => import('./files/FilePage.vue'), props: true },
  {
    path: 'files/:upload/spellings',
    name: 'spellings',
    component: () => import('./files/SpellingsPage.vue'),
    props: true,
  },
  { path: 'datasets', component: () => import('./datasets/DatasetsPage.vue') },
  { path: 'datasets/:dataset', name: 'dataset', component: () => import('./datasets/DatasetPage.vue'), props: true },
  { path: 'projects', component: () => import('./projects/ProjectsPage.vue') },
  { path: 'projects/:project', name: 'project', component: () => import('./projects/ProjectPage.vue'), props: true },
  { path: 'projects/:project/:file', name: 'editor', component: () => import('./editor/EditorPage.vue'), props: true },
  { path: 'runs', component: () => import('./runs/RunsPage.vue') },
  { path: 'runs/:id', name: 'run', component: () => import('./runs/RunPage.vue'), props: true },
  { path: 'review', component: () => import('./datasets/ReviewablePage.vue') },
  { path: 'review/:dataset', name: 'review', component: () => import('./review/ReviewPage.vue'), props: true },
  { path: 'lookup', component: () => import('./lookup/LookupPage.vue') },
  { path: 'team', component: () => import('./team/TeamPage.vue') },
  { path: 'records', component: () => import('./records/RecordsPage.vue') },
  { path: 'api', component: () => import('./reference/ApiPage.vue') },
  { path: ':unknown(.*)', component: () => import('./shell/NotFoundPage.vue') },
]

export const router = createRouter({
  history: createWebHistory(),
  routes: [
    { path: '/login', component: SignInPage },
    { path: '/', component: AppShell, children: pages },
  ],
})

router.beforeEach(async (to) => {
  if (to.path === '/login') return true
  if (!account.value) await resume()
  return account.value ? true : { path: '/login', query: to.path === '/' ? {} : { next: to.fullPath } }
})

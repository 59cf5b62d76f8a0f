import { createRouter, createWebHistory } from 'vue-router'

export const router = createRouter({
  history: createWebHistory(),
  routes: [
    { path: '/review/:dataset', name: 'review', component: () => import('./review/ReviewPage.vue'), props: true },
  ],
})

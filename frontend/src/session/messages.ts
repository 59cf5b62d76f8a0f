import { defineMessages } from '@/i18n'

export const t = defineMessages(
  {
    signIn: 'Sign in',
    welcome: 'Sign in to matchbook',
    user: 'User name',
    password: 'Password',
    token: 'Token',
    method: 'Sign in with',
    firstTime: 'First time here? Open the link that the server printed when it started, or ask your administrator.',
    refused: 'These details were not accepted. Check them and try again.',
    signInWith: (provider: string) => `Sign in with ${provider}`,
    providerRefused: 'Signing in through your organisation did not work. Try again, or ask your administrator.',
    expired: 'Your session has ended',
    expiredText:
      'It has expired, or someone else has used this browser to sign in. Sign in again to carry on. What you were doing is still here.',
    changePassword: 'Change password',
    currentPassword: 'Current password',
    currentHint: 'Leave it empty if you have never set one.',
    newPassword: 'New password',
    passwordChanged: 'Password changed',
  },
  {
    signIn: 'Se connecter',
    welcome: 'Connexion à matchbook',
    user: 'Identifiant',
    password: 'Mot de passe',
    token: 'Jeton',
    method: 'Se connecter avec',
    firstTime:
      'Première visite ? Ouvrez le lien affiché par le serveur à son démarrage, ou adressez-vous à votre administrateur.',
    refused: 'Ces informations ont été refusées. Vérifiez-les et réessayez.',
    signInWith: (provider) => `Se connecter avec ${provider}`,
    providerRefused:
      'La connexion par votre organisation a échoué. Réessayez, ou adressez-vous à votre administrateur.',
    expired: 'Votre session a expiré',
    expiredText:
      'Elle a pris fin, ou quelqu’un d’autre s’est connecté dans ce navigateur. Reconnectez-vous pour continuer. Votre travail en cours est conservé.',
    changePassword: 'Changer de mot de passe',
    currentPassword: 'Mot de passe actuel',
    currentHint: 'Laissez vide si vous n’en avez jamais défini.',
    newPassword: 'Nouveau mot de passe',
    passwordChanged: 'Mot de passe modifié',
  },
)

import type { OAuthOptions, UrlTarget } from '@tenon-mcp/protocol/client';
import type { TokenFile } from './tokens.ts';

export interface RemoteTarget extends UrlTarget {
  oauth?: OAuthOptions & { grant?: 'authorization_code' | 'client_credentials' };
}

export interface SignIn {
  /** Shows the user the page at which to sign in to a server. Without it, nobody is signed in. */
  openPage?(server: string, url: string): unknown;
  /** The default keeps tokens in memory. */
  tokens?: TokenFile;
}

/** How the client is to get a token. Not at all, where the user has given one. */
export function oauthFor(
  name: string,
  { url, token, headers = {}, oauth = {} }: RemoteTarget,
  { openPage, tokens }: SignIn,
): OAuthOptions | undefined {
  if (token || Object.keys(headers).some((header) => /^authorization$/i.test(header))) {
    return undefined;
  }
  // Such a token is had for the asking, and must not take the place of the user's own.
  if (oauth.grant === 'client_credentials') return oauth;
  const visit = oauth.openPage ?? (openPage && ((page: string): unknown => openPage(name, page)));
  return visit && { store: tokens?.storeFor(url), ...oauth, openPage: visit };
}

export function loopbackRedirect(port: number | undefined): string | undefined {
  return port === undefined ? undefined : `http://localhost:${port}/callback`;
}

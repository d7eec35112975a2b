package dev.penstock.runtime.jwt;

import dev.penstock.engine.token.TokenVerdict;

/** What became of a token. Metrics count each of these. */
public enum TokenOutcome {
  VERIFIED(""),
  CACHED(""),
  MALFORMED("it is not a signed JWT"),
  TOO_LARGE("it is longer than 16 KiB"),
  WRONG_ALGORITHM("its algorithm is not one of RS, PS, ES and EdDSA"),
  WRONG_ISSUER("its issuer (iss) is not one that the policy names"),
  WRONG_AUDIENCE("its audience (aud, or else client_id) is not one that the policy names"),
  NO_EXPIRY("it has no expiry (exp)"),
  EXPIRED("it has expired (exp)"),
  NOT_YET_VALID("it is not valid yet (nbf)"),
  UNKNOWN_KEY("no signing key of its issuer has its key ID (kid) and algorithm"),
  BAD_SIGNATURE("its signature is wrong"),
  OVERLOADED("too many tokens are waiting to be verified");

  private final String reason;

  TokenOutcome(String reason) {
    this.reason = reason;
  }

  TokenVerdict.Rejected rejection() {
    return new TokenVerdict.Rejected(reason);
  }
}

package dev.penstock.engine.match;

import dev.penstock.engine.token.TokenVerifier;
import dev.penstock.policy.JwtIssuer;
import dev.penstock.policy.KeyPart;
import dev.penstock.policy.Policy;
import dev.penstock.policy.address.IpRange;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How one policy tells who a caller is: which proxies it trusts, and whose tokens. */
public final class CallerIdentity {
  /** A place where requests carry a token, and the issuers whose tokens may be there. */
  record TokenSource(KeyPart from, List<JwtIssuer> issuers) {}

  final List<IpRange> trustedProxies;
  final String clientIpHeader;
  final List<TokenSource> tokenSources;
  final @Nullable TokenVerifier verifier;
  private final boolean severalIssuers;

  public CallerIdentity(Policy policy, @Nullable TokenVerifier verifier) {
    if (verifier == null && !policy.jwt().isEmpty()) {
      throw new IllegalStateException(
          "the policy " + policy.name() + " has jwt, so the engine needs useTokenVerifier first");
    }
    this.trustedProxies = policy.trustedProxies();
    this.clientIpHeader = policy.clientIpHeader();
    this.verifier = verifier;
    this.severalIssuers = policy.jwt().stream().map(JwtIssuer::issuer).distinct().count() > 1;
    this.tokenSources =
        policy.jwt().stream()
            .map(JwtIssuer::from)
            .distinct()
            .map(from -> new TokenSource(from, issuersAt(from, policy.jwt())))
            .toList();
  }

  public boolean hasSeveralIssuers() {
    return severalIssuers;
  }

  private static List<JwtIssuer> issuersAt(KeyPart from, List<JwtIssuer> all) {
    List<JwtIssuer> there = all.stream().filter(issuer -> issuer.from().equals(from)).toList();
    return there.size() == all.size() ? all : there;
  }
}

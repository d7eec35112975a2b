package dev.penstock.cli.common;

import dev.penstock.policy.Budget;
import dev.penstock.policy.Concurrency;
import dev.penstock.policy.JwtIssuer;
import dev.penstock.policy.KeyPart;
import dev.penstock.policy.Limit;
import dev.penstock.policy.Match;
import dev.penstock.policy.Policy;
import dev.penstock.policy.PoolSpec;
import dev.penstock.policy.Rate;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * What a limit reads of an arriving request, beside its method and path.
 *
 * @param headers in lower case, with {@code host} and {@code cookie} among them
 */
public record LimitInputs(Set<String> headers, boolean clientAddress, boolean query) {
  /** Claims and the principal go by names that no header can have. */
  public static final String CLAIM = ":claim.";

  public static final String PRINCIPAL = ":principal";

  public static LimitInputs of(Policy policy, Limit limit) {
    List<Match> matches = new ArrayList<>(policy.exempt());
    matches.addAll(limit.match());
    matches.addAll(limit.except());
    if (limit.rule() instanceof Concurrency concurrency) {
      matches.addAll(concurrency.highPriority());
      matches.addAll(concurrency.lowPriority());
      concurrency.overrides().forEach(override -> matches.addAll(override.match()));
    } else if (limit.rule() instanceof Rate rate) {
      rate.buckets().overrides().forEach(override -> matches.addAll(override.match()));
    } else if (limit.rule() instanceof Budget budget) {
      budget.buckets().overrides().forEach(override -> matches.addAll(override.match()));
    } else if (limit.rule() instanceof PoolSpec pool) {
      matches.addAll(pool.refuseWhilePaused());
    }

    Set<String> headers = new TreeSet<>();
    boolean clientAddress = false;
    boolean query = false;
    for (Match match : matches) {
      match.headers().forEach(header -> headers.add(header.name()));
      if (match.host() != null) {
        headers.add("host");
      }
      match.claims().forEach(claim -> headers.add(CLAIM + claim.condition().name()));
      query |= !match.query().isEmpty();
      clientAddress |= !match.clientIps().isEmpty();
    }
    for (KeyPart part : limit.key().stream().flatMap(KeyPart::withFallbacks).toList()) {
      switch (part.source()) {
        case HEADER -> headers.add(part.name());
        case COOKIE -> headers.add("cookie");
        case QUERY -> query = true;
        case CLIENT_IP -> clientAddress = true;
        case CLAIM -> headers.add(CLAIM + part.name());
        case PRINCIPAL -> headers.add(PRINCIPAL);
        case PATH_PARAM -> {}
      }
    }
    if (clientAddress
        && !policy.trustedProxies().isEmpty()
        && !policy.clientIpHeader().equals(Policy.USUAL_CLIENT_IP_HEADER)) {
      headers.add(policy.clientIpHeader());
    }
    boolean severalIssuers = policy.jwt().stream().map(JwtIssuer::issuer).distinct().count() > 1;
    if (severalIssuers && headers.stream().anyMatch(name -> name.startsWith(CLAIM))) {
      headers.add(CLAIM + "iss");
    }
    return new LimitInputs(headers, clientAddress, query);
  }
}

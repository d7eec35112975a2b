package dev.penstock.cli.common;

import dev.penstock.policy.Concurrency;
import dev.penstock.policy.KeyPart;
import dev.penstock.policy.Limit;
import dev.penstock.policy.Match;
import dev.penstock.policy.Policy;
import dev.penstock.policy.PoolSpec;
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
  public static LimitInputs of(Policy policy, Limit limit) {
    List<Match> matches = new ArrayList<>(policy.exempt());
    matches.addAll(limit.match());
    matches.addAll(limit.except());
    if (limit.rule() instanceof Concurrency concurrency) {
      matches.addAll(concurrency.highPriority());
      matches.addAll(concurrency.lowPriority());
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
      clientAddress |= !match.clientIps().isEmpty();
    }
    for (KeyPart part : limit.key()) {
      switch (part.source()) {
        case HEADER -> headers.add(part.name());
        case COOKIE -> headers.add("cookie");
        case QUERY -> query = true;
        case CLIENT_IP -> clientAddress = true;
        case PATH_PARAM -> {}
      }
    }
    return new LimitInputs(headers, clientAddress, query);
  }
}

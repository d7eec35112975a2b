package dev.penstock.cli.replay;

import static dev.penstock.cli.common.NumberText.count;

import dev.penstock.cli.common.LimitInputs;
import dev.penstock.cli.log.Column;
import dev.penstock.cli.log.FieldCoverage;
import dev.penstock.cli.log.FieldMapping;
import dev.penstock.policy.Budget;
import dev.penstock.policy.Concurrency;
import dev.penstock.policy.Limit;
import dev.penstock.policy.Policy;
import dev.penstock.policy.PoolSpec;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Decides whether the logs tell enough to judge a limit by. */
final class MissingFieldCheck {
  /** Every real log has a few odd lines. More, and the counts would flatter the policy. */
  private static final double MAX_SHARE_LACKING = 0.01;

  /** A few trusted peers may be clients themselves, such as health checks. */
  private static final double MAX_SHARE_PROXIED = 0.5;

  private final List<FieldCoverage> logs;
  private final Set<String> caveats = new LinkedHashSet<>();

  MissingFieldCheck(List<FieldCoverage> logs) {
    this.logs = logs;
  }

  /** What to take from the logs for these policies. */
  static FieldMapping mappingFor(List<Policy> policies, Map<String, String> chosen) {
    Set<String> headers = new TreeSet<>(Set.of("grpc-timeout"));
    Set<String> costs = new TreeSet<>();
    for (Policy policy : policies) {
      for (Limit limit : policy.limits()) {
        headers.addAll(LimitInputs.of(policy, limit).headers());
        if (limit.rule() instanceof Budget budget) {
          costs.addAll(weighedNames(budget));
        }
      }
    }
    return new FieldMapping(headers, costs, chosen);
  }

  /** Gaps that were too small to keep a limit from being judged. */
  Set<String> caveats() {
    return caveats;
  }

  /** Null if the limit can be judged. */
  @Nullable String whyNotJudged(Policy policy, Limit limit) {
    if (limit.rule() instanceof PoolSpec) {
      return "a pool counts holds, which access logs do not show";
    }
    for (FieldCoverage log : logs) {
      List<String> gaps = new ArrayList<>();
      addGapsOnArrival(policy, LimitInputs.of(policy, limit), log, gaps);
      addGapsInWork(limit, log, gaps);
      if (!gaps.isEmpty()) {
        return log.name() + " lacks " + String.join(" and ", gaps);
      }
    }
    return null;
  }

  private void addGapsOnArrival(
      Policy policy, LimitInputs inputs, FieldCoverage log, List<String> gaps) {
    for (String header : inputs.headers()) {
      if (!log.hasHeader(header)) {
        String slot = FieldMapping.slotNameOf(header);
        gaps.add("the " + slot.replaceFirst("\\.", " ") + " (--map " + slot + "=FIELD)");
      }
    }
    if (inputs.query() && !log.hasQueries()) {
      gaps.add("queries (--map query=FIELD)");
    }
    if (inputs.clientAddress()) {
      require(log, log.withPeer(), "client addresses", "client=FIELD", gaps);
      boolean usual = policy.clientIpHeader().equals(Policy.USUAL_CLIENT_IP_HEADER);
      long hidden = usual ? log.hiddenBy(policy.trustedProxies()) : 0;
      if (hidden > log.requests() * MAX_SHARE_PROXIED) {
        gaps.add("the clients behind trustedProxies (--map header.x-forwarded-for=FIELD)");
      } else if (hidden > 0) {
        caveats.add(
            "%s has %s from trusted proxies and no X-Forwarded-For, so those count as the clients."
                .formatted(log.name(), count(hidden, "request")));
      }
    }
  }

  private void addGapsInWork(Limit limit, FieldCoverage log, List<String> gaps) {
    boolean timed = limit.rule() instanceof Concurrency;
    if (limit.rule() instanceof Budget budget) {
      timed = budget.cost().upstreamMillis().signum() > 0;
      if (budget.cost().requestBytes().signum() > 0) {
        require(
            log, log.logging(Column.REQUEST_BYTES), "request sizes", "requestBytes=FIELD", gaps);
      }
      if (budget.cost().responseBytes().signum() > 0) {
        require(
            log, log.logging(Column.RESPONSE_BYTES), "response sizes", "responseBytes=FIELD", gaps);
      }
      weighedNames(budget).stream()
          .filter(cost -> !log.hasCost(cost))
          .forEach(cost -> gaps.add("the cost " + cost + " (--map cost." + cost + "=FIELD)"));
    }
    if (timed) {
      boolean unitUnknown = log.withDuration() == 0 && log.logging(Column.DURATION) > 0;
      String what = unitUnknown ? "the unit of its durations" : "durations";
      require(log, log.withDuration(), what, "duration=FIELD:UNIT", gaps);
    }
  }

  private void require(FieldCoverage log, long having, String what, String map, List<String> gaps) {
    long lacking = log.requests() - having;
    String where = lacking == log.requests() ? "" : " in " + count(lacking, "line");
    if (lacking > log.requests() * MAX_SHARE_LACKING) {
      gaps.add(what + where + " (--map " + map + ")");
    } else if (lacking > 0) {
      caveats.add(log.name() + " lacks " + what + where + ", which count as having none.");
    }
  }

  private static List<String> weighedNames(Budget budget) {
    return budget.cost().reported().entrySet().stream()
        .filter(weight -> weight.getValue().signum() > 0)
        .map(Map.Entry::getKey)
        .toList();
  }
}

package dev.penstock.policy;

import dev.penstock.policy.address.IpRange;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One valid ThrottlePolicy.
 *
 * @param exempt requests that no limit of this policy touches
 * @param trustedProxies peers whose {@code clientIpHeader} is believed
 * @param clientIpHeader in lower case
 */
public record Policy(
    String name,
    long generation,
    LabelSelector selector,
    Mode mode,
    @Nullable Instant expiresAt,
    List<Match> exempt,
    List<IpRange> trustedProxies,
    String clientIpHeader,
    List<JwtIssuer> jwt,
    boolean rateLimitHeaders,
    List<Limit> limits) {

  public static final String USUAL_CLIENT_IP_HEADER = "x-forwarded-for";

  public Policy withGeneration(long other) {
    return new Policy(
        name,
        other,
        selector,
        mode,
        expiresAt,
        exempt,
        trustedProxies,
        clientIpHeader,
        jwt,
        rateLimitHeaders,
        limits);
  }

  /** This policy's mode at a given time: its own, until it expires. */
  public Mode modeAt(Instant now) {
    return expiresAt == null || now.isBefore(expiresAt) ? mode : Mode.DISABLED;
  }

  /** The mode in which one of this policy's limits works at a given time. */
  public Mode modeOf(Limit limit, Instant now) {
    return modeAt(now).weaker(limit.mode());
  }
}

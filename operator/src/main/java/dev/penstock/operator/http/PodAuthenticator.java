package dev.penstock.operator.http;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import dev.penstock.operator.kube.ApiErrors;
import dev.penstock.policy.KeyHash;
import dev.penstock.wire.PodReport;
import io.fabric8.kubernetes.api.model.authentication.TokenReviewBuilder;
import io.fabric8.kubernetes.api.model.authentication.TokenReviewStatus;
import io.fabric8.kubernetes.api.model.authentication.UserInfo;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Asks the API server which pod a token was made for. Results may be kept for minutes, because each
 * call also has to come from a pod that still exists.
 */
public final class PodAuthenticator {
  private static final Logger LOG = LoggerFactory.getLogger(PodAuthenticator.class);
  private static final String BEARER = "Bearer ";
  private static final String ACCOUNT = "system:serviceaccount:";
  private static final Duration KEEP_BAD = Duration.ofSeconds(10);
  private static final Duration KEEP_GOOD = Duration.ofMinutes(4);

  public record Caller(String namespace, String name, String uid) {}

  private final KubernetesClient client;
  private final AtomicBoolean failing = new AtomicBoolean();

  /** By the token's digest. */
  private final Cache<String, Optional<Caller>> results;

  /** Remembers two tokens for each caller: its current one, and the one that it has replaced. */
  public PodAuthenticator(KubernetesClient client, long maxCallers) {
    this.client = client;
    results =
        Caffeine.newBuilder()
            .maximumSize(2 * maxCallers)
            .expireAfter(Expiry.<String, Optional<Caller>>creating((_, caller) -> lifeOf(caller)))
            .build();
  }

  /** The pod behind an Authorization header. Throws if the API server cannot be asked. */
  public Optional<Caller> identify(@Nullable String authorization) {
    if (authorization == null
        || !authorization.regionMatches(true, 0, BEARER, 0, BEARER.length())) {
      return Optional.empty();
    }
    String token = authorization.substring(BEARER.length()).strip();
    String digest =
        HexFormat.of().formatHex(KeyHash.sha256().digest(token.getBytes(StandardCharsets.UTF_8)));
    // Not a loading get, which would hold a lock of the cache while the API server is asked.
    return Objects.requireNonNullElseGet(results.getIfPresent(digest), () -> review(token, digest));
  }

  private Optional<Caller> review(String token, String digest) {
    var review =
        new TokenReviewBuilder()
            .withNewSpec()
            .withToken(token)
            .withAudiences(PodReport.AUDIENCE)
            .endSpec()
            .build();
    Optional<Caller> caller;
    try {
      caller = callerOf(client.tokenReviews().create(review).getStatus());
    } catch (KubernetesClientException e) {
      // Once for each outage, and not for each of its calls.
      if (!failing.getAndSet(true)) {
        LOG.warn("Cannot review pods' tokens: {}", ApiErrors.describe(e));
      }
      throw e;
    }
    failing.set(false);
    results.put(digest, caller);
    return caller;
  }

  /** Only a token that is meant for the operator, and is bound to one pod, names a caller. */
  static Optional<Caller> callerOf(TokenReviewStatus review) {
    if (!Boolean.TRUE.equals(review.getAuthenticated())
        || !review.getAudiences().contains(PodReport.AUDIENCE)) {
      return Optional.empty();
    }
    UserInfo user = review.getUser();
    List<String> name = extra(user, "pod-name");
    List<String> uid = extra(user, "pod-uid");
    if (!user.getUsername().startsWith(ACCOUNT) || name.size() != 1 || uid.size() != 1) {
      return Optional.empty();
    }
    String namespace = user.getUsername().substring(ACCOUNT.length()).split(":", 2)[0];
    return Optional.of(new Caller(namespace, name.get(0), uid.get(0)));
  }

  private static List<String> extra(UserInfo user, String name) {
    return user.getExtra().getOrDefault("authentication.kubernetes.io/" + name, List.of());
  }

  /** With jitter, as all pods first call a new leader within moments of each other. */
  private static Duration lifeOf(Optional<Caller> caller) {
    return caller.isEmpty()
        ? KEEP_BAD
        : KEEP_GOOD.plusSeconds(ThreadLocalRandom.current().nextLong(KEEP_GOOD.toSeconds()));
  }
}

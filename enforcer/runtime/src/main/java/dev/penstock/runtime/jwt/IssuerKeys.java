package dev.penstock.runtime.jwt;

import com.nimbusds.jose.JWSHeader;
import dev.penstock.engine.time.Clock;
import dev.penstock.policy.JwtIssuer;
import dev.penstock.report.Report.SigningKeysProblem;
import dev.penstock.runtime.concurrent.Backoff;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.URI;
import java.text.ParseException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Keeps one issuer's keys current, and keeps the last good ones when it cannot. Thread-safe. */
final class IssuerKeys {
  static final Duration REFRESH = Duration.ofMinutes(5);
  static final Duration MIN_GAP = Duration.ofSeconds(5);
  private static final System.Logger LOG = System.getLogger(IssuerKeys.class.getName());
  private static final int MAX_CAUSE_LENGTH = 200;

  /** Where keys come from. They outlive an edit that leaves this the same. */
  record Source(String issuer, @Nullable URI jwksUri, @Nullable String jwks) {
    static Source of(JwtIssuer entry) {
      return new Source(entry.issuer(), entry.jwksUri(), entry.jwks());
    }
  }

  private final Source source;
  private final KeyFetcher fetcher;
  private final Clock clock;
  private final Runnable onProblemChanged;
  private final Backoff retries = new Backoff(MIN_GAP.multipliedBy(2), Duration.ofMinutes(1));
  private volatile List<SigningKey> keys = List.of();
  private volatile @Nullable SigningKeysProblem problem;

  // Guarded by this. At most one fetch runs, and the next is scheduled when it ends.
  private CompletableFuture<Void> lastFetch = CompletableFuture.completedFuture(null);
  private long lastFetchNanos;
  private boolean failing;
  private Clock.@Nullable Alarm nextFetch;
  private boolean closed;

  IssuerKeys(Source source, KeyFetcher fetcher, Clock clock, Runnable onProblemChanged) {
    this.source = source;
    this.fetcher = fetcher;
    this.clock = clock;
    this.onProblemChanged = onProblemChanged;
  }

  synchronized void start() {
    if (source.jwks() == null) {
      problem = describe("the first fetch has not ended yet");
      startFetch();
      return;
    }
    try {
      replaceKeys(SigningKey.parseSet(source.jwks()));
    } catch (ParseException _) {
      fail("jwks has no usable signing key");
    }
  }

  List<SigningKey> fitting(JWSHeader header) {
    return keys.stream().filter(key -> key.fits(header)).toList();
  }

  @Nullable SigningKeysProblem problem() {
    return problem;
  }

  synchronized CompletableFuture<Void> lastFetch() {
    return lastFetch;
  }

  /**
   * Fetches the keys for a token that names an unknown one, unless that was just done.
   *
   * @return a fetch that is worth waiting for. There is none while the issuer is failing
   */
  synchronized @Nullable CompletableFuture<Void> lookForNewKeys() {
    if (source.jwks() == null && clock.nanos() - lastFetchNanos >= MIN_GAP.toNanos()) {
      startFetch();
    }
    return failing || lastFetch.isDone() ? null : lastFetch;
  }

  synchronized void close() {
    closed = true;
    cancelNextFetch();
    keys.forEach(SigningKey::withdraw);
  }

  private synchronized void startFetch() {
    if (closed || !lastFetch.isDone()) {
      return;
    }
    cancelNextFetch();
    lastFetch = new CompletableFuture<>();
    lastFetchNanos = clock.nanos();
    Thread.ofPlatform().name("penstock-jwks").daemon().start(this::fetch);
  }

  private void fetch() {
    try {
      endFetch(fetcher.fetch(source.issuer(), source.jwksUri()), "");
    } catch (IOException | RuntimeException e) {
      endFetch(null, Objects.requireNonNullElse(e.getMessage(), e.toString()));
    }
  }

  private synchronized void endFetch(@Nullable List<SigningKey> fetched, String failure) {
    if (!closed) {
      if (fetched == null) {
        fail(failure);
      } else {
        replaceKeys(fetched);
      }
      nextFetch = clock.after((failing ? retries.next() : REFRESH).toNanos(), this::startFetch);
    }
    lastFetch.complete(null);
  }

  /** A key that stays keeps its object, and so its cached tokens. */
  private void replaceKeys(List<SigningKey> fetched) {
    List<SigningKey> old = keys;
    keys =
        fetched.stream()
            .map(key -> old.stream().filter(key::isSameAs).findFirst().orElse(key))
            .toList();
    old.stream().filter(key -> !keys.contains(key)).forEach(SigningKey::withdraw);
    if (keys.isEmpty()) {
      fail("its key set is empty");
      return;
    }
    if (failing) {
      LOG.log(Level.INFO, "The signing keys of " + source.issuer() + " are current again");
    }
    failing = false;
    retries.reset();
    setProblem(null);
  }

  private void fail(String cause) {
    // The cause may quote what a server sent.
    String plain = cause.replaceAll("[^ -~]", "?");
    SigningKeysProblem now =
        describe(plain.substring(0, Math.min(plain.length(), MAX_CAUSE_LENGTH)));
    if (!now.equals(problem)) {
      String lead = now.unavailable() ? "No signing keys for " : "Using the last good keys of ";
      LOG.log(Level.WARNING, lead + now.cause());
    }
    failing = true;
    setProblem(now);
  }

  private SigningKeysProblem describe(String cause) {
    return new SigningKeysProblem(keys.isEmpty(), source.issuer() + ": " + cause);
  }

  private void setProblem(@Nullable SigningKeysProblem now) {
    if (!Objects.equals(now, problem)) {
      problem = now;
      onProblemChanged.run();
    }
  }

  private void cancelNextFetch() {
    if (nextFetch != null) {
      nextFetch.cancel();
    }
  }
}

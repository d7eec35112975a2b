package dev.penstock.runtime.jwt;

import dev.penstock.engine.time.Clock;
import dev.penstock.engine.token.TokenVerdict;
import dev.penstock.engine.token.TokenVerdict.Claims;
import dev.penstock.engine.token.TokenVerifier;
import dev.penstock.policy.JwtIssuer;
import dev.penstock.policy.Policy;
import dev.penstock.policy.address.IpAddress;
import dev.penstock.report.Report.SigningKeysProblem;
import dev.penstock.runtime.concurrent.SerialExecutor;
import dev.penstock.runtime.settings.PodEnvironment;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Verifies JWTs. A known token is answered from {@link TokenCache} on the caller's thread. Any
 * other waits in {@link VerificationQueue} for the one thread that parses and verifies.
 */
public final class JwtVerifier implements TokenVerifier, AutoCloseable {
  static final int MAX_TOKEN_LENGTH = 16 << 10;
  static final Duration MAX_WAIT_FOR_KEYS = Duration.ofSeconds(2);
  private static final int MAX_WAITING_FOR_KEYS = 128;
  private static final int BYTES_PER_VERIFICATION = 400;
  private static final double CACHE_SHARE_OF_HEAP = 1.0 / 16;
  private static final Duration FETCH_TIMEOUT = Duration.ofSeconds(5);
  private static final Duration MAX_TIME_CACHED = Duration.ofDays(1);

  /** A {@code jwt} entry that is in force. Its scope in the cache is never used again. */
  private record Trusted(long scope, IssuerKeys keys) {}

  private final Clock clock;
  private final KeyFetcher fetcher;
  private final Runnable onProblemChanged;
  private final SerialExecutor thread = new SerialExecutor("penstock-tokens");
  private final VerificationQueue queue;
  private final TokenCache cache =
      new TokenCache((long) (Runtime.getRuntime().maxMemory() * CACHE_SHARE_OF_HEAP));
  private final Set<Verification> waitingForKeys = ConcurrentHashMap.newKeySet();
  private final LongAdder[] counts =
      Stream.of(TokenOutcome.values()).map(_ -> new LongAdder()).toArray(LongAdder[]::new);
  private volatile Map<JwtIssuer, Trusted> trusted = Map.of();
  private Map<IssuerKeys.Source, IssuerKeys> sources = Map.of();
  private long lastScope;

  /**
   * Starts with no issuer.
   *
   * @param pod null outside a pod
   * @param onProblemChanged runs on any thread when {@link #problems} may have changed
   */
  public JwtVerifier(Clock clock, @Nullable PodEnvironment pod, Runnable onProblemChanged) {
    this.clock = clock;
    this.fetcher = new KeyFetcher(pod, FETCH_TIMEOUT);
    this.onProblemChanged = onProblemChanged;
    this.queue = new VerificationQueue(clock, thread);
  }

  /** Fetches the issuers' keys and judges one token, for a command that may block. */
  public static TokenVerdict verifyOnce(Clock clock, List<JwtIssuer> issuers, CharSequence token) {
    try (var verifier = new JwtVerifier(clock, null, () -> {})) {
      verifier.trust(issuers);
      verifier.fetches().join();
      TokenVerdict verdict = verifier.verify(issuers, token, null).join();
      SigningKeysProblem problem = verifier.problem(issuers);
      return problem != null && verifier.count(TokenOutcome.UNKNOWN_KEY) > 0
          ? new TokenVerdict.Rejected("there are no signing keys for " + problem.cause())
          : verdict;
    }
  }

  /** Replaces the entries in force. Those that stay keep their keys and their cached tokens. */
  public synchronized void trust(Collection<JwtIssuer> entries) {
    Map<IssuerKeys.Source, IssuerKeys> nextSources = new HashMap<>();
    Map<JwtIssuer, Trusted> next = new HashMap<>();
    for (JwtIssuer entry : entries) {
      IssuerKeys keys = nextSources.computeIfAbsent(IssuerKeys.Source.of(entry), this::keysFrom);
      next.put(entry, trusted.getOrDefault(entry, new Trusted(++lastScope, keys)));
    }
    trusted = next;
    sources.forEach(
        (source, keys) -> {
          if (!nextSources.containsKey(source)) {
            keys.close();
          }
        });
    sources = nextSources;
  }

  private IssuerKeys keysFrom(IssuerKeys.Source source) {
    IssuerKeys keys = sources.get(source);
    if (keys == null) {
      keys = new IssuerKeys(source, fetcher, clock, onProblemChanged);
      keys.start();
    }
    return keys;
  }

  /** Completes when the fetches that are under way have ended, well or badly. */
  public synchronized CompletableFuture<Void> fetches() {
    return CompletableFuture.allOf(
        sources.values().stream().map(IssuerKeys::lastFetch).toArray(CompletableFuture[]::new));
  }

  /** By name, the worst problem with the keys of each policy that has one. */
  public Map<String, SigningKeysProblem> problems(List<Policy> policies) {
    Map<String, SigningKeysProblem> problems = new HashMap<>();
    policies.forEach(policy -> problems.computeIfAbsent(policy.name(), _ -> problem(policy.jwt())));
    return problems;
  }

  @Nullable SigningKeysProblem problem(List<JwtIssuer> entries) {
    return entries.stream()
        .map(trusted::get)
        .filter(Objects::nonNull)
        .map(entry -> entry.keys().problem())
        .filter(Objects::nonNull)
        .min(SigningKeysProblem.WORST_FIRST)
        .orElse(null);
  }

  public long count(TokenOutcome outcome) {
    return counter(outcome).sum();
  }

  @SuppressWarnings("EnumOrdinal")
  private LongAdder counter(TokenOutcome outcome) {
    return counts[outcome.ordinal()];
  }

  @Override
  public CompletableFuture<TokenVerdict> verify(
      List<JwtIssuer> issuers, CharSequence token, @Nullable IpAddress client) {
    CompletableFuture<TokenVerdict> known = cached(issuers, token);
    if (known != null) {
      return known;
    }
    if (token.length() > MAX_TOKEN_LENGTH) {
      return CompletableFuture.completedFuture(rejection(TokenOutcome.TOO_LARGE));
    }
    String text = token.toString();
    // An API key in the same header need not wait for the thread.
    if (text.indexOf('.') == text.lastIndexOf('.')) {
      return CompletableFuture.completedFuture(rejection(TokenOutcome.MALFORMED));
    }
    var verification = new Verification(issuers, text, client);
    queue.add(client, verification);
    return verification.verdict;
  }

  private @Nullable CompletableFuture<TokenVerdict> cached(
      List<JwtIssuer> issuers, CharSequence token) {
    long now = clock.nanos();
    for (int i = 0; i < issuers.size(); i++) {
      Trusted entry = trusted.get(issuers.get(i));
      var verdict = entry == null ? null : cache.get(entry.scope(), token, now);
      if (verdict != null) {
        counter(TokenOutcome.CACHED).increment();
        return verdict;
      }
    }
    return null;
  }

  private TokenVerdict rejection(TokenOutcome outcome) {
    counter(outcome).increment();
    return outcome.rejection();
  }

  @Override
  public void close() {
    queue.close();
    trust(List.of());
    waitingForKeys.forEach(Verification::resume);
    thread.close();
  }

  /** One token on its way to a verdict. It passes the queue twice if it waits for new keys. */
  private final class Verification implements VerificationQueue.Job {
    private final List<JwtIssuer> issuers;
    private final String text;
    private final @Nullable IpAddress client;
    private final CompletableFuture<TokenVerdict> verdict = new CompletableFuture<>();
    private boolean waitedForKeys;

    Verification(List<JwtIssuer> issuers, String text, @Nullable IpAddress client) {
      this.issuers = issuers;
      this.text = text;
      this.client = client;
    }

    @Override
    public int bytes() {
      return BYTES_PER_VERIFICATION + text.length();
    }

    @Override
    public void drop() {
      verdict.complete(rejection(TokenOutcome.OVERLOADED));
    }

    @Override
    public boolean run() {
      TokenOutcome fault;
      try {
        fault = check();
      } catch (RuntimeException | StackOverflowError _) {
        fault = TokenOutcome.MALFORMED;
      }
      if (fault != null) {
        verdict.complete(rejection(fault));
      }
      return fault == TokenOutcome.BAD_SIGNATURE;
    }

    /** Null if the token is accepted, or is waiting for keys. The signature comes last. */
    private @Nullable TokenOutcome check() {
      // A caller's first requests often come together, with the same token.
      CompletableFuture<TokenVerdict> known = cached(issuers, text);
      if (known != null) {
        verdict.complete(known.join());
        return null;
      }
      ParsedToken token = ParsedToken.parse(text);
      if (token == null) {
        return TokenOutcome.MALFORMED;
      }
      if (!SigningKey.isAccepted(token.jwt().getHeader().getAlgorithm())) {
        return TokenOutcome.WRONG_ALGORITHM;
      }
      TokenOutcome fault = TokenOutcome.WRONG_ISSUER;
      for (JwtIssuer issuer : issuers) {
        Trusted entry = trusted.get(issuer);
        if (entry != null && token.isFrom(issuer)) {
          if (token.isFor(issuer)) {
            return checkAgainst(entry, token);
          }
          fault = TokenOutcome.WRONG_AUDIENCE;
        }
      }
      return fault;
    }

    private @Nullable TokenOutcome checkAgainst(Trusted entry, ParsedToken token) {
      long nowNanos = clock.nanos();
      Instant now = clock.instant();
      TokenOutcome fault = token.timeFault(now);
      if (fault != null) {
        return fault;
      }
      List<SigningKey> keys = entry.keys().fitting(token.jwt().getHeader());
      if (keys.isEmpty()) {
        return waitForKeys(entry.keys()) ? null : TokenOutcome.UNKNOWN_KEY;
      }
      SigningKey key = keys.stream().filter(k -> k.signed(token.jwt())).findFirst().orElse(null);
      if (key == null) {
        return TokenOutcome.BAD_SIGNATURE;
      }
      var claims = new Claims(token.claims().getIssuer(), token.values());
      // Or the holder of one token could fill the cache with its spellings.
      if (token.isUsualSpelling(text)) {
        Duration life = Collections.min(List.of(token.lifeLeft(now), MAX_TIME_CACHED));
        cache.put(entry.scope(), text, key, claims, nowNanos, life.toNanos());
      }
      counter(TokenOutcome.VERIFIED).increment();
      verdict.complete(claims);
      return null;
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private boolean waitForKeys(IssuerKeys keys) {
      CompletableFuture<Void> fetch = waitedForKeys ? null : keys.lookForNewKeys();
      if (fetch == null || waitingForKeys.size() >= MAX_WAITING_FOR_KEYS) {
        return false;
      }
      waitedForKeys = true;
      waitingForKeys.add(this);
      clock.after(MAX_WAIT_FOR_KEYS.toNanos(), this::resume);
      fetch.thenRunAsync(this::resume, thread);
      return true;
    }

    private void resume() {
      if (waitingForKeys.remove(this)) {
        queue.add(client, this);
      }
    }
  }
}

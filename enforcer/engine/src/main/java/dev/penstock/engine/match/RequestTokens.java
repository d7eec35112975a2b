package dev.penstock.engine.match;

import dev.penstock.engine.token.TokenVerdict;
import dev.penstock.policy.KeyPart;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A request's tokens, which are verified when a limit first needs a claim. Until a verdict is in,
 * the request has no claims, and {@link #takePending} says what to wait for. Reusable.
 */
public final class RequestTokens {
  /** Each costs a signature check, and browsers may send a stale cookie beside a new one. */
  private static final int MAX_TOKENS = 4;

  private static final String[] SCHEMES = {"bearer ", "dpop "};

  private record Check(CallerIdentity identity, CompletableFuture<TokenVerdict> verdict) {}

  private final ParsedRequest parsed;
  private final List<CallerIdentity> started = new ArrayList<>(0);
  private final List<Check> checks = new ArrayList<>(0);
  private final ParameterValues found = new ParameterValues();
  private @Nullable CompletableFuture<TokenVerdict> pending;
  private boolean tooMany;

  RequestTokens(ParsedRequest parsed) {
    this.parsed = parsed;
  }

  /** Forgets the last request's tokens. */
  public void clear() {
    if (!started.isEmpty()) {
      started.clear();
      checks.clear();
      found.clear();
      pending = null;
      tooMany = false;
    }
  }

  long memoryBytes() {
    return found.memoryBytes();
  }

  /** The claims of the first token that counts. */
  public TokenVerdict.@Nullable Claims claims(CallerIdentity identity) {
    TokenVerdict.Claims given = parsed.request().verifiedClaims();
    if (given != null) {
      return given;
    }
    if (!started.contains(identity)) {
      start(identity);
    }
    for (int i = 0; i < checks.size(); i++) {
      Check check = checks.get(i);
      if (check.identity().equals(identity)) {
        if (!check.verdict().isDone()) {
          pending = check.verdict();
          return null;
        }
        if (check.verdict().join() instanceof TokenVerdict.Claims claims) {
          return claims;
        }
      }
    }
    return null;
  }

  /** Waits for the verdict on each token. */
  public List<TokenVerdict> awaitVerdicts(CallerIdentity identity) {
    claims(identity);
    return checks.stream()
        .filter(check -> check.identity().equals(identity))
        .map(check -> check.verdict().join())
        .toList();
  }

  /** Whether there were tokens beyond those that were verified. */
  public boolean areTooMany() {
    return tooMany;
  }

  /** A verdict that was needed since the last call, and was not in. */
  public @Nullable CompletableFuture<TokenVerdict> takePending() {
    CompletableFuture<TokenVerdict> taken = pending;
    pending = null;
    return taken;
  }

  private void start(CallerIdentity identity) {
    started.add(identity);
    for (int i = 0; identity.verifier != null && i < identity.tokenSources.size(); i++) {
      CallerIdentity.TokenSource source = identity.tokenSources.get(i);
      read(source.from());
      tooMany |= found.size() > MAX_TOKENS;
      for (int value = 0; value < Math.min(found.size(), MAX_TOKENS); value++) {
        CharSequence token = withoutScheme(found.get(value));
        if (!token.isEmpty()) {
          checks.add(
              new Check(
                  identity,
                  identity.verifier.verify(source.issuers(), token, parsed.client(identity))));
        }
      }
    }
  }

  private void read(KeyPart from) {
    found.clear();
    RequestHeaders headers = parsed.headers();
    if (from.source() == KeyPart.Source.COOKIE) {
      found.addFromCookies(headers.get("cookie", 0), from.name());
      return;
    }
    CharSequence value;
    for (int i = 0; !found.isFull() && (value = headers.get(from.name(), i)) != null; i++) {
      found.add(value);
    }
    headers.otherwiseSpelled(from.name()).forEach(found::add);
  }

  private static CharSequence withoutScheme(CharSequence value) {
    int end = value.length();
    for (String scheme : SCHEMES) {
      if (end > scheme.length() && Slices.equalsIgnoringCase(value, 0, scheme.length(), scheme)) {
        return value.subSequence(Slices.skipBlanks(value, scheme.length(), end), end);
      }
    }
    return value;
  }
}

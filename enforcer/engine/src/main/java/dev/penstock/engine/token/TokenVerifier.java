package dev.penstock.engine.token;

import dev.penstock.policy.JwtIssuer;
import dev.penstock.policy.address.IpAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Checks the tokens that requests carry. The engine asks only when a limit needs a claim. */
public interface TokenVerifier {
  /**
   * Called on a request's thread, so it never blocks. The request waits until the result completes,
   * which it always does, soon, and never exceptionally.
   *
   * @param issuers those whose tokens may be where this one was found. The same object is passed
   *     for as long as the policy stays the same
   * @param token without {@code Bearer}. It may change after this call, so keep only a copy
   * @param client who sent it, so that one client's flood does not use up the others' turns
   */
  CompletableFuture<TokenVerdict> verify(
      List<JwtIssuer> issuers, CharSequence token, @Nullable IpAddress client);
}

package dev.penstock.embedded;

import dev.penstock.engine.Refusal;
import dev.penstock.engine.Ticket.Ending;
import dev.penstock.policy.address.IpAddress;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Puts a servlet container's requests through the limits. Register it with support for asynchronous
 * requests, for the dispatcher types {@code REQUEST} and {@code ASYNC}.
 *
 * <p>A request waits on the container's thread. Waiting asynchronously would need a second
 * dispatch, which skips every filter that is mapped to {@code REQUEST} alone, as those that
 * authenticate often are.
 */
public final class PenstockFilter extends HttpFilter {
  private static final long serialVersionUID = 1;
  private static final String PERMIT = Permit.class.getName();

  private final transient Penstock penstock;

  public PenstockFilter(Penstock penstock) {
    this.penstock = penstock;
  }

  /** Also binds the limits' meters to the registry. */
  public PenstockFilter(Penstock penstock, MeterRegistry registry) {
    this(penstock);
    penstock.bindTo(registry);
  }

  /** The permit to charge. It is closed when the request completes. */
  public static Permit permit(ServletRequest request) {
    if (request.getAttribute(PERMIT) instanceof Permit permit) {
      return permit;
    }
    throw new IllegalStateException("this request has not passed a PenstockFilter");
  }

  @Override
  protected void doFilter(
      HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    if (request.getDispatcherType() == DispatcherType.REQUEST) {
      admit(request, response, chain);
    } else if (request.getDispatcherType() == DispatcherType.ASYNC
        && request.getAttribute(PERMIT) instanceof Permit permit) {
      serve(permit, request, response, chain);
    } else {
      chain.doFilter(request, response);
    }
  }

  private void admit(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    Permit permit;
    try {
      permit = penstock.admit(new Incoming(request));
    } catch (RefusedException refused) {
      MeteredResponse.write(response, refused.refusal());
      return;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new ServletException("interrupted while waiting for a limit", e);
    }
    boolean served = false;
    MeteredResponse metered = new MeteredResponse(request, response, permit);
    MeteredRequest meteredRequest = new MeteredRequest(request, metered, permit);
    try {
      request.setAttribute(PERMIT, permit);
      permit.headers().forEach(response::setHeader);
      serve(permit, meteredRequest, metered, chain);
      served = true;
    } finally {
      if (!served || !meteredRequest.wentAsync()) {
        meteredRequest.end(served ? Ending.SERVED : Ending.FAILED);
      }
    }
  }

  /** A request that a charge has stopped gets the refusal, whatever its servlet made of that. */
  private static void serve(
      Permit permit, HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    Refusal stop;
    try {
      chain.doFilter(request, response);
      stop = request.isAsyncStarted() ? null : permit.stop();
    } catch (IOException | ServletException | RuntimeException failure) {
      stop = permit.stop() != null ? permit.stop() : RefusedException.behind(failure);
      if (stop == null) {
        throw failure;
      }
    }
    if (stop != null) {
      MeteredResponse.replace(response, stop);
      if (request.isAsyncStarted()) {
        request.getAsyncContext().complete();
      }
    }
  }

  private record Incoming(HttpServletRequest request) implements FrameworkRequest {
    @Override
    public String method() {
      return request.getMethod();
    }

    @Override
    public String target() {
      return FrameworkRequest.targetOf(request.getRequestURI(), request.getQueryString());
    }

    @Override
    public @Nullable String host() {
      return request.getServerName();
    }

    @Override
    public @Nullable IpAddress peer() {
      return FrameworkRequest.addressOf(request.getRemoteAddr());
    }

    @Override
    public @Nullable String principal() {
      return request.getRemoteUser();
    }

    @Override
    public List<String> rawValues(String lowerCaseName) {
      return Collections.list(request.getHeaders(lowerCaseName));
    }
  }
}

package dev.penstock.embedded;

import dev.penstock.engine.RequestCharges;
import dev.penstock.engine.Ticket.Ending;
import jakarta.servlet.AsyncContext;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.Part;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UnsupportedEncodingException;
import java.nio.charset.Charset;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Charges a request's body as it is read, and sees the request go asynchronous. */
final class MeteredRequest extends HttpServletRequestWrapper {
  private static final String FORM = "application/x-www-form-urlencoded";

  private final MeteredResponse response;
  private final Permit permit;
  private final RequestCharges charges;
  private final long declaredBytes;
  private final AtomicLong chargedBytes = new AtomicLong();
  private volatile boolean wentAsync;
  private @Nullable BufferedReader reader;

  MeteredRequest(HttpServletRequest request, MeteredResponse response, Permit permit) {
    super(request);
    this.response = response;
    this.permit = permit;
    this.charges = permit.charges();
    declaredBytes = request.getContentLengthLong();
  }

  boolean wentAsync() {
    return wentAsync;
  }

  /** Also counts a form or an upload, which the container reads by itself. */
  void end(Ending ending) {
    permit.end(ending, ticket -> ticket.responded(response.getStatus()));
    response.takeTrailers();
    if (charges.isMetered() && ending == Ending.SERVED) {
      long unseen = beyondCharged(declaredBytes >= 0 ? declaredBytes : formBytes());
      if (unseen > 0 && hasArrivedWhole()) {
        charges.requestBytes(unseen);
      }
    }
  }

  /** What is left to charge of a body of that length, which from then on counts as charged. */
  private long beyondCharged(long length) {
    return Math.max(0, length - chargedBytes.getAndAccumulate(length, Math::max));
  }

  /** Of a form that came with no length, only the parameters are left to measure. */
  private long formBytes() {
    String type = getContentType();
    boolean isForm = type != null && type.regionMatches(true, 0, FORM, 0, FORM.length());
    if (!isForm || chargedBytes.get() > 0 || !hasArrivedWhole()) {
      return 0;
    }
    long bytes = 0;
    try {
      for (Map.Entry<String, String[]> parameter : getParameterMap().entrySet()) {
        for (String value : parameter.getValue()) {
          bytes += parameter.getKey().length() + value.length();
        }
      }
    } catch (IllegalStateException ignored) {
      // The container has refused the form.
    }
    return bytes;
  }

  /** An upload may come with no length, and is charged before the servlet works on it. */
  @Override
  public Collection<Part> getParts() throws IOException, ServletException {
    Collection<Part> parts = super.getParts();
    long unseen = beyondCharged(parts.stream().mapToLong(Part::getSize).sum());
    if (unseen > 0) {
      response.stopOrPause(charges.requestBytes(unseen));
    }
    return parts;
  }

  @Override
  public Part getPart(String name) throws IOException, ServletException {
    getParts();
    return super.getPart(name);
  }

  /** Until then its length is the client's word alone, and must put no bucket in debt. */
  private boolean hasArrivedWhole() {
    try {
      return super.getInputStream().isFinished();
    } catch (IOException | IllegalStateException e) {
      return false;
    }
  }

  /** The container would hand out its own request and response, which are not metered. */
  @Override
  public AsyncContext startAsync() {
    return startAsync(this, response);
  }

  @Override
  public AsyncContext startAsync(ServletRequest suppliedRequest, ServletResponse suppliedResponse) {
    AsyncContext async = super.startAsync(suppliedRequest, suppliedResponse);
    if (!wentAsync) {
      wentAsync = true;
      // Now, for another thread may complete the request before the filter has it back.
      async.addListener(new Completion());
    }
    return metered(async);
  }

  @Override
  public AsyncContext getAsyncContext() {
    return metered(super.getAsyncContext());
  }

  private AsyncContext metered(AsyncContext async) {
    return charges.isMetered() ? new MeteredAsync(async, response) : async;
  }

  @Override
  public ServletInputStream getInputStream() throws IOException {
    return charges.isMetered() ? new Body(super.getInputStream()) : super.getInputStream();
  }

  @Override
  public BufferedReader getReader() throws IOException {
    if (!charges.isMetered()) {
      return super.getReader();
    }
    if (reader == null) {
      String name = Objects.requireNonNullElse(getCharacterEncoding(), "ISO-8859-1");
      Charset charset = Charset.forName(name, null);
      if (charset == null) {
        throw new UnsupportedEncodingException(name);
      }
      reader = new BufferedReader(new InputStreamReader(getInputStream(), charset));
    }
    return reader;
  }

  /** Follows an asynchronous request to its end, however often it is dispatched. */
  private final class Completion implements AsyncListener {
    private volatile Ending ending = Ending.SERVED;

    @Override
    public void onComplete(AsyncEvent event) {
      end(ending);
    }

    /** Not the end, since another listener may dispatch the request. */
    @Override
    public void onTimeout(AsyncEvent event) {
      ending = Ending.FAILED;
    }

    @Override
    public void onError(AsyncEvent event) {
      end(Ending.FAILED);
    }

    @Override
    public void onStartAsync(AsyncEvent event) {
      event.getAsyncContext().addListener(this);
    }
  }

  private final class Body extends ServletInputStream {
    private final ServletInputStream in;

    Body(ServletInputStream in) {
      this.in = in;
    }

    @Override
    public int read() throws IOException {
      int read = in.read();
      charge(read < 0 ? 0 : 1);
      return read;
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      int count = in.read(bytes, offset, Math.min(length, charges.sliceBytes()));
      charge(Math.max(0, count));
      return count;
    }

    private void charge(int count) throws IOException {
      chargedBytes.addAndGet(count);
      response.stopOrPause(charges.requestBytes(count));
    }

    @Override
    public boolean isFinished() {
      return in.isFinished();
    }

    @Override
    public boolean isReady() {
      return in.isReady();
    }

    @Override
    public void setReadListener(ReadListener listener) {
      in.setReadListener(listener);
    }

    @Override
    public void close() throws IOException {
      in.close();
    }
  }
}

package dev.penstock.operator.tls;

import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.SecureRandom;
import java.security.spec.ECGenParameterSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Date;
import java.util.Map;
import java.util.Set;
import org.bouncycastle.asn1.ASN1Encodable;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.util.IPAddress;
import org.bouncycastle.util.io.pem.PemObject;
import org.jspecify.annotations.Nullable;

/** A certificate and its private key: an authority's, or a server's. */
public final class CertifiedKey {
  /** Authorities are valid from a little before they are made, for peers whose clocks lag. */
  private static final Duration SKEW = Duration.ofHours(1);

  private static final Set<ASN1ObjectIdentifier> CRITICAL =
      Set.of(Extension.basicConstraints, Extension.keyUsage);
  private static final SecureRandom RANDOM = new SecureRandom();

  private final X509CertificateHolder certificate;
  private final PrivateKey key;

  private CertifiedKey(X509CertificateHolder certificate, PrivateKey key) {
    this.certificate = certificate;
    this.key = key;
  }

  static CertifiedKey newAuthority(Instant now, Duration life) {
    var name = new X500Name("CN=Penstock CA " + Long.toHexString(RANDOM.nextLong()));
    return create(
        name,
        null,
        now.minus(SKEW),
        now.plus(life),
        Map.of(
            Extension.basicConstraints,
            new BasicConstraints(0),
            Extension.keyUsage,
            new KeyUsage(KeyUsage.keyCertSign)));
  }

  /**
   * A server's identity, signed by this authority, for DNS names and IP addresses. It is valid from
   * when the authority is, so that it serves even if it is made by a clock that is ahead.
   */
  CertifiedKey issue(Collection<String> hosts, Instant now, Duration life) {
    var names =
        new GeneralNames(hosts.stream().map(CertifiedKey::name).toArray(GeneralName[]::new));
    return create(
        new X500Name("CN=Penstock operator"),
        this,
        validFrom(),
        now.plus(life),
        Map.of(
            Extension.keyUsage,
            new KeyUsage(KeyUsage.digitalSignature),
            Extension.extendedKeyUsage,
            new ExtendedKeyUsage(KeyPurposeId.id_kp_serverAuth),
            Extension.subjectAlternativeName,
            names));
  }

  /** Reads what {@link #pem} wrote; throws {@link IllegalArgumentException} on anything else. */
  static CertifiedKey parse(String pem) {
    try (var parser = new PEMParser(new StringReader(pem))) {
      if (parser.readObject() instanceof X509CertificateHolder certificate
          && parser.readObject() instanceof PrivateKeyInfo key) {
        return new CertifiedKey(certificate, new JcaPEMKeyConverter().getPrivateKey(key));
      }
    } catch (IOException | IllegalStateException e) {
      throw new IllegalArgumentException("damaged PEM", e);
    }
    throw new IllegalArgumentException("expected a certificate and then its key");
  }

  String pem() {
    return certificatePem() + keyPem();
  }

  public String certificatePem() {
    return pem(certificate);
  }

  public String keyPem() {
    return pem(new PemObject("PRIVATE KEY", key.getEncoded()));
  }

  boolean isSignedBy(CertifiedKey authority) {
    return certificate.getIssuer().equals(authority.certificate.getSubject());
  }

  Instant validFrom() {
    return certificate.getNotBefore().toInstant();
  }

  /** Of an authority. */
  Instant madeAt() {
    return validFrom().plus(SKEW);
  }

  Instant expiresAt() {
    return certificate.getNotAfter().toInstant();
  }

  private static GeneralName name(String host) {
    return new GeneralName(
        IPAddress.isValid(host) ? GeneralName.iPAddress : GeneralName.dNSName, host);
  }

  /** Makes a key and certifies it. With no {@code issuer} it signs its own certificate. */
  private static CertifiedKey create(
      X500Name subject,
      @Nullable CertifiedKey issuer,
      Instant from,
      Instant until,
      Map<ASN1ObjectIdentifier, ASN1Encodable> extensions) {
    try {
      var generator = KeyPairGenerator.getInstance("EC");
      generator.initialize(new ECGenParameterSpec("secp256r1"));
      KeyPair keys = generator.generateKeyPair();
      var draft =
          new JcaX509v3CertificateBuilder(
              issuer == null ? subject : issuer.certificate.getSubject(),
              new BigInteger(127, RANDOM),
              Date.from(from),
              Date.from(until),
              subject,
              keys.getPublic());
      for (var extension : extensions.entrySet()) {
        draft.addExtension(
            extension.getKey(), CRITICAL.contains(extension.getKey()), extension.getValue());
      }
      PrivateKey signingKey = issuer == null ? keys.getPrivate() : issuer.key;
      var signer = new JcaContentSignerBuilder("SHA256withECDSA").build(signingKey);
      return new CertifiedKey(draft.build(signer), keys.getPrivate());
    } catch (GeneralSecurityException | OperatorCreationException | IOException e) {
      throw new IllegalStateException("cannot make a certificate for " + subject, e);
    }
  }

  private static String pem(Object value) {
    var text = new StringWriter();
    try (var writer = new JcaPEMWriter(text)) {
      writer.writeObject(value);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString();
  }
}

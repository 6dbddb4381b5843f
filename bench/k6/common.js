// What the scripts share: the server, and the city.

if (!__ENV.URL) throw new Error("name the server: k6 run -e URL=http://127.0.0.1:8080 SCRIPT");

export const url = __ENV.URL;
export const center = { lat: 41.015, lng: 28.98 };

export function setting(name, fallback) {
  return Number(__ENV[name] ?? fallback);
}

// A random point in a box of that many degrees around the centre.
export function somewhere(height, width) {
  return {
    lat: center.lat + (Math.random() - 0.5) * height,
    lng: center.lng + (Math.random() - 0.5) * width,
  };
}

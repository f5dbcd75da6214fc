//! Takes each request past the guard and the limits to its routes.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Instant;

use axum::Router;
use axum::extract::Request;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use riposte_core::Standing;
use serde_json::{Value, json};

use super::guard::{Area, Visit};
use super::places::{Places, Ticket};
use super::rate::Paces;
use super::{Access, Denial, Look, local, monitoring, wire};
use crate::metrics::{self, Counters};
use crate::tokens::Tokens;
use crate::{Desk, Reason, Refused, Role};

pub(crate) struct Site {
    pub(crate) address: SocketAddr,
    pub(super) places: Places,
    access: Access,
    tokens: Tokens,
    paces: Mutex<Paces<(IpAddr, Option<Role>, bool)>>,
    turned_away: Counters,
    /// Served from the start, so that a kiosk's browser need not wait for the models.
    files: Router,
    routes: OnceLock<Routes>,
}

struct Routes {
    monitoring: Router,
    api: Router,
    local: Router,
}

impl Site {
    pub(super) fn new(address: SocketAddr, access: Access, tokens: Tokens) -> Self {
        Self {
            address,
            places: Places::new(access.max_connections),
            access,
            tokens,
            paces: Mutex::new(Paces::new()),
            turned_away: Counters::default(),
            files: crate::page::routes(),
            routes: OnceLock::new(),
        }
    }

    pub(super) fn attach(&self, desk: &Arc<Desk>, look: Look) {
        let (places, turned_away) = (self.places.clone(), self.turned_away.clone());
        self.routes.get_or_init(|| Routes {
            monitoring: monitoring::routes(desk.clone(), places, turned_away),
            api: riposte_realtime::routes(desk.parts.board.clone()),
            local: local::routes(desk.clone(), look),
        });
    }

    /// Where a browser on this machine finds it.
    pub(super) fn url(&self) -> String {
        let ip: IpAddr = match self.address.ip() {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
            ip => ip,
        };
        format!("http://{}", SocketAddr::new(ip, self.address.port()))
    }

    pub(crate) fn tokens(&self) -> Value {
        let mut message = json!(self.tokens.secrets());
        message["type"] = "tokens".into();
        message["url"] = self.url().into();
        message
    }

    /// Whoever is connected with an old token is disconnected.
    pub(crate) fn renew(&self, roles: &[Role]) -> Result<Value, Refused> {
        self.tokens.renew(roles).map_err(|problem| Reason::Failed.because(problem))?;
        self.places.dismiss(roles);
        Ok(self.tokens())
    }

    pub(super) async fn respond(&self, mut request: Request, ticket: &Ticket) -> Response {
        let visit = match Visit::check(request.headers(), ticket.address, &self.access) {
            Ok(visit) => visit,
            Err(denial) => return self.deny(denial),
        };
        let mut response = if visit.foreign_origin.is_some() && request.method() == Method::OPTIONS
        {
            preflight(request.headers())
        } else {
            match self.admit(&mut request, &visit, ticket) {
                Ok(routes) => {
                    let routes = TowerToHyperService::new(routes.clone());
                    routes.call(request.map(wire::punctual)).await.into_response()
                }
                Err(denial) => self.deny(denial),
            }
        };
        let headers = response.headers_mut();
        headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
        headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
        if let Some(origin) = visit.foreign_origin {
            headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
            headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, header::RETRY_AFTER.into());
            headers.append(header::VARY, header::ORIGIN.into());
        }
        response
    }

    fn admit(
        &self,
        request: &mut Request,
        visit: &Visit,
        ticket: &Ticket,
    ) -> Result<&Router, Denial> {
        let area = Area::of(request.uri().path());
        let role = visit.admit(area, request.headers(), &self.tokens)?;
        let ready = self.routes.get().ok_or(Denial::STARTING);
        let routes = match area {
            Area::Files => return Ok(&self.files),
            Area::Monitoring => &ready?.monitoring,
            Area::Realtime | Area::Api => &ready?.api,
            Area::Local => &ready?.local,
        };
        // Monitoring needs no seat and has its own allowance, so that it works under a full load.
        let is_monitoring = area == Area::Monitoring;
        let mut paces = self.paces.lock().unwrap_or_else(PoisonError::into_inner);
        let caller = (ticket.address, role, is_monitoring);
        if !paces.allows(caller, self.access.max_requests_per_s, Instant::now()) {
            return Err(Denial::HASTY);
        }
        if !is_monitoring && !ticket.take_seat(role) {
            return Err(Denial::CROWDED);
        }
        let standing = match role {
            Some(Role::Owner) => Standing::Trusted,
            _ if !self.access.allow_tools => Standing::Guest,
            Some(Role::Kiosk) => Standing::Visitor,
            Some(Role::Client) | None => Standing::Trusted,
        };
        let extensions = request.extensions_mut();
        extensions.insert(standing);
        if let Some(role) = role {
            extensions.insert(role);
        }
        Ok(routes)
    }

    fn deny(&self, denial: Denial) -> Response {
        tracing::debug!("a request was refused: {}", denial.code);
        metrics::count(&self.turned_away, "reason", denial.code, 1);
        denial.into_response()
    }
}

/// A browser asks leave, with no token, before another site's page may send one.
fn preflight(request: &HeaderMap) -> Response {
    let mut headers = HeaderMap::new();
    headers.insert(header::ACCESS_CONTROL_ALLOW_METHODS, HeaderValue::from_static("GET, POST"));
    if let Some(wanted) = request.get(header::ACCESS_CONTROL_REQUEST_HEADERS) {
        headers.insert(header::ACCESS_CONTROL_ALLOW_HEADERS, wanted.clone());
    }
    (StatusCode::NO_CONTENT, headers).into_response()
}
